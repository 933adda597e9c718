"""Tries candidates on the target, and keeps the smallest that still fails."""

import tempfile
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ...catalogue.loading import Catalogue
from ...errors import CannotRun
from ...job.bench import Bench
from ...job.blame import in_reading_thread
from ...machine.limits import available_memory
from ...targets.running.run import Run
from .candidate import Candidate
from .failure import Failure, SameDeath
from .writing import Writer, WrittenJob

Item = TypeVar("Item")

_REPEATS = 3  # of a failure that depends on a race, or on what lies in memory


class Search:
    def __init__(
        self, bench: Bench, catalogue: Catalogue, failure: Failure, most_attempts: int
    ) -> None:
        self.bench, self.catalogue, self.failure = bench, catalogue, failure
        self.best: Candidate
        self.attempts = self.successes = 0
        self._most_attempts = most_attempts
        self._run: Run | None = None

    @property
    def exhausted(self) -> bool:
        return self.attempts >= self._most_attempts

    def attempt(self, candidate: Candidate | None) -> bool:
        """Makes it the best, if it fails the same way."""
        if candidate is None or self.exhausted:
            return False
        self.attempts += 1
        # A job that gets past a failure in its set-up could otherwise train for long.
        in_set_up = isinstance(self.failure, SameDeath) and self.failure.layer is not None
        with self._written(candidate, in_set_up) as written:
            fails, run = self.judge(written)
        if fails:
            self.best, self._run = candidate, run
            self.successes += 1
        return fails

    def judge(self, written: WrittenJob) -> tuple[bool, Run | None]:
        target = self.bench.target
        if not isinstance(self.failure, SameDeath):
            with suppress(CannotRun):  # a cut may make it hang, which is another failure
                return bool(self.failure.found_in(written, target, self.catalogue)), None
            return False, None
        for _ in range(_REPEATS):
            run = target.run(replace(written.command, memory_budget=available_memory()))
            if not self.failure.shows_in(run, self.catalogue):
                return False, run
            if run.errors and not in_reading_thread(run):
                break
        return True, run

    @property
    def best_run(self) -> Run:
        """Of the best candidate, at least up to the end of its set-up."""
        if self._run is None:
            with self._written(self.best, set_up_only=True) as written:
                self._run = self.bench.target.run(written.command)
        return self._run

    @contextmanager
    def _written(self, candidate: Candidate, set_up_only: bool) -> Iterator[WrittenJob]:
        with tempfile.TemporaryDirectory(dir=self.bench.scratch) as folder:
            yield Writer(self.bench, candidate, Path(folder), final=False).write(set_up_only)

    def fewest(
        self, items: Sequence[Item], keeping: Callable[[list[Item]], Candidate | None]
    ) -> list[Item]:
        """Delta debugging: drops ever shorter stretches, from the end, while it still fails."""
        kept, size = list(items), len(items)
        while size and not self.exhausted:
            for end in range(len(kept), 0, -size):
                fewer = kept[: max(end - size, 0)] + kept[end:]
                if self.attempt(keeping(fewer)):
                    kept = fewer
            size = 0 if size == 1 else (min(size, len(kept) + 1) + 1) // 2
        return kept

    def least(self, value: int, having: Callable[[int], Candidate | None]) -> None:
        """Bisects between 1 and the present value."""
        if value > 1 and not self.attempt(having(1)):
            bisect_left(range(value), True, lo=2, key=lambda smaller: self.attempt(having(smaller)))
