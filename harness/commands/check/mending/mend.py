"""Tries each finding's proposals on a copy of the job, until one works."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import get_args

from ....catalogue.edits import BrokenJob, Kind
from ....errors import CannotRun
from ....finding import ConfirmedFix, Finding
from ....job.blame import explanations
from ....job.report import Report
from ....job.request import JobRequest
from ....targets.target import Target
from .draft import Draft, Written
from .judging import death_behind, failures, is_gone
from .proposals import general_proposals

_MOST_FINDINGS = 3
_MOST_TRIES = 6  # for each

Check = Callable[[JobRequest], Report]


def mend(target: Target, request: JobRequest, report: Report, check: Check) -> None:
    """Gives the first findings a `confirmed_fix`, where one is found."""
    mender = _Mender(target, request, report, check)
    for finding in failures(report)[:_MOST_FINDINGS]:
        report.findings[report.findings.index(finding)] = mender.mended(finding)


class _Mender:
    def __init__(self, target: Target, request: JobRequest, report: Report, check: Check) -> None:
        self._target, self._request, self._report, self._check = target, request, report, check
        self._written = Written(request, target.schema)

    def mended(self, finding: Finding) -> Finding:
        """A fix that leaves nothing new to find is preferred to one that leaves something."""
        partly = None
        for cause, draft in islice(self._drafts(finding), _MOST_TRIES):
            after = self._checked(draft)
            if after and is_gone(finding, self._report, after, self._request.entry):
                then = next(iter(failures(after)), None)
                flags = {str(flag): value for flag, value in draft.flags.items()}
                fix = ConfirmedFix(self._written.diff(draft), flags, then)
                if not then or self._report.complete:
                    return replace(cause, confirmed_fix=fix)
                partly = partly or replace(finding, confirmed_fix=fix)
        return partly or finding

    def _drafts(self, finding: Finding) -> Iterator[tuple[Finding, Draft]]:
        """Each with the finding as it stands if that works."""
        died = death_behind(finding, self._report)
        job = self._written.broken(finding, died, partial(general_proposals, self._target, died))
        in_doubt = died if finding.inferred and finding.observation is died else None
        rivals = explanations(in_doubt, self._report.catalogue) if in_doubt else []
        causes = [replace(finding, fault=e.fault, cause=e.cause, fix=e.fix) for e in rivals]
        own = [(c, draft) for c in causes or [finding] for draft in self._of_fault(c.fault, job)]
        general = (each for kind in get_args(Kind) for each in job.general(job, kind))
        seen: list[Draft] = []
        for draft in chain((draft for _, draft in own), map(self._written.draft, general)):
            if draft and draft not in seen:
                seen.append(draft)
                # A fix that causes share does not tell them apart, and a setting that is only
                # suspected is not shown to be wrong by changing it.
                theirs = [cause for cause, its in own if its == draft]
                settles = in_doubt and len({cause.fault for cause in theirs}) == 1
                yield replace(theirs[0], inferred=False) if settles else finding, draft

    def _of_fault(self, name: str | None, job: BrokenJob) -> list[Draft | None]:
        proposer = next((f.edits for f in self._report.catalogue.faults if f.id == name), None)
        try:
            proposals = islice(proposer(job) if proposer else (), _MOST_TRIES)
            return list(map(self._written.draft, proposals))
        except Exception as error:  # a fork's own code, which must not cost the user the finding
            self._report.note(f"No fix of {name} was tried, as its `edits` fails: {error!r}.")
            return []

    def _checked(self, draft: Draft) -> Report | None:
        with tempfile.TemporaryDirectory(prefix="caffe-faults-") as scratch:
            try:
                return self._check(draft.request(self._request, Path(scratch)))
            except CannotRun:
                return None
