"""Tries each finding's proposals on a copy of the job, and confirms the one that works."""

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
from .diffs import diff_of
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
        """The edits of the faults that it may be come first, then the engine's, then guesses."""
        died = death_behind(finding, self._report)
        job = self._written.broken(finding, died, partial(general_proposals, self._target, died))
        in_doubt = died if finding.inferred and finding.observation is died else None
        rivals = explanations(in_doubt, self._report.catalogue) if in_doubt else []
        causes = [replace(finding, fault=e.fault, cause=e.cause, fix=e.fix) for e in rivals]
        own = [(c, draft) for c in causes or [finding] for draft in self._of_fault(c.fault, job)]
        general = (each for kind in get_args(Kind) for each in job.general(job, kind))
        drafts: list[Draft] = []
        for draft in chain((draft for _, draft in own), map(self._written.draft, general)):
            if draft and draft not in drafts and len(drafts) < _MOST_TRIES:
                drafts.append(draft)
        sure = [draft for draft in drafts if not draft.guess]
        theirs = [draft for draft in sure if any(draft == its for _, its in own)]
        working = list(self._working(finding, theirs))
        if not any(then is None for _, then in working):
            working += self._working(finding, [draft for draft in sure if draft not in theirs])
        # One that leaves nothing to find is preferred. Of several, only the user knows which.
        best = [each for each in working if each[1] is None] or working
        if len(best) == 1:
            draft, then = best[0]
            # A fix that causes share does not tell them apart, and a setting that is only
            # suspected is not shown to be wrong by changing it.
            cured = [cause for cause, its in own if its == draft]
            if in_doubt and not then and len({cause.fault for cause in cured}) == 1:
                finding = replace(cured[0], inferred=False)
            diff, folder = diff_of(self._written.changes(draft), self._request.folder)
            flags = {str(flag): value for flag, value in draft.flags.items()}
            return replace(finding, confirmed_fix=ConfirmedFix(diff, flags, then, folder))
        for draft, _ in self._working(finding, [draft for draft in drafts if draft.guess]):
            guess = f"A copy with {draft.guess} gets past this, but may not be the job you meant."
            return replace(finding, fix=f"{finding.fix or ''} {guess}".strip())
        return finding

    def _working(
        self, finding: Finding, drafts: list[Draft]
    ) -> Iterator[tuple[Draft, Finding | None]]:
        """Each with the first finding that its copy still has."""
        for draft in drafts:
            after = self._checked(draft)
            if after and is_gone(finding, self._report, after, self._request.entry):
                yield draft, next(iter(failures(after)), None)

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
