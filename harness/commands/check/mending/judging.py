"""Whether a failure is gone from an edited copy, and not just hidden by an earlier one."""

import re

from ....finding import Culprit, Finding
from ....job.report import Report
from ....targets.running.run import Run

# As the tasks enter them. Any other is a pass of the trial.
_STAGES = (
    "reading",
    "reading the solver",
    "setting up",
    "loading the weights",
    "restoring the snapshot",
)


def failures(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if not finding.advice]


def death_behind(finding: Finding, report: Report) -> Run | None:
    """A step that knew more than the log put that in the run's place, and then stopped."""
    if isinstance(finding.observation, Run):
        return finding.observation
    return report.deaths[-1] if report.deaths and failures(report) == [finding] else None


def is_gone(finding: Finding, before: Report, after: Report, entry: str) -> bool:
    """`entry` is the prototxt that is read first."""
    known = set(map(_identity, failures(before)))
    if _identity(finding) in map(_identity, failures(after)):
        return False
    new = [each for each in failures(after) if _identity(each) not in known]
    if new and (before.complete or _subject(finding) in map(_subject, new)):
        return False  # the edit's own doing
    if after.complete or not failures(after):
        return after.complete
    reached, needed = _depth(after, entry), _depth(before, entry)
    return reached > needed if new else reached >= needed


def _identity(finding: Finding) -> tuple[object, ...]:
    """Less its line, its record and its numbers, which an edit may move."""
    run = finding.observation
    if isinstance(run, Run):
        said = [error.message for error in run.record.parse_errors] or [run.ending]
        return _subject(finding), re.sub(r"\d+", "", said[0])
    return _subject(finding), finding.fault or type(run)


def _subject(finding: Finding) -> str | None:
    culprit = finding.culprit or Culprit()
    return culprit.layer or culprit.field or culprit.flag or culprit.file


def _depth(report: Report, entry: str) -> tuple[int, ...]:
    """How far a check that stopped had come."""
    if not report.deaths:
        return (len(report.checked), len(_STAGES) + 1)
    run = report.deaths[-1]
    stage, nets = run.values.get("stage"), run.record.nets
    blamed = (each.culprit for each in report.findings if death_behind(each, report) is run)
    culprit = next(blamed, None) or Culprit()
    return (
        len(report.checked),
        _STAGES.index(stage) if stage in _STAGES else len(_STAGES),
        len(nets),
        len(nets[-1].layers) if nets else 0,
        culprit.file != entry,
        culprit.line or 0,
    )
