"""Gathers all that is wrong with a layer, so that one defect does not hide the next."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...catalogue.experiment.job import Job
from ...catalogue.experiment.signals import WrongResult


class Defects:
    def __init__(self, job: Job, kind: str) -> None:
        self._job, self._kind = job, kind
        self.found: list[
            tuple[str, str]
        ] = []  # a configuration's title, and the rule that it breaks
        self.known: set[str] = set()  # rules that are not told again
        self._lines: list[str] = []
        self._first_run = -1

    @contextmanager
    def told(
        self, title: str, rule: str, method: str | None = None, run: int = -1
    ) -> Iterator[None]:
        """`run` is the number of the job's run that the checks judge, unless they make another."""
        job, earlier = self._job, len(self._job.runs)
        try:
            yield
        except WrongResult as wrong:
            self.found.append((title, rule))
            if rule not in self.known and self.found.count((title, rule)) == 1:
                run = run if len(job.runs) == earlier else len(job.runs) - 1
                self._first_run = self._first_run if self._lines else run
                self._lines.append(f"{title} ({job.commands[run].script}): {wrong.detail}")
                job.blame(self._kind, method)

    def raise_any(self) -> None:
        if self._lines:
            self._job.runs.append(self._job.runs[self._first_run])  # a result shows the last log
            raise WrongResult("\n".join(self._lines))
