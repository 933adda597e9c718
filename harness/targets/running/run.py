"""How a run ended."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...errors import CannotRun

if TYPE_CHECKING:
    from ...logs.failures import Failure
    from ...logs.log import Log

_END_CHARACTERS = 2 << 20
_DISPLAYED = re.compile(r"^.*(?:Iteration \d| net output #).*\n?", re.MULTILINE)


@dataclass(frozen=True)
class Run:
    """One finished process."""

    log: str  # standard output and error together
    status: int | None = 0  # the exit status, or None after a signal
    signal: str | None = None  # such as "SIGFPE"
    timed_out: bool = False
    over_budget: bool = False  # the SIGKILL is the harness's, in place of the kernel's
    peak_memory: int = 0  # bytes resident, from the kernel's record
    memory_growth: int | None = None  # the peak above the start, for a run with a budget
    seconds: float = 0.0
    forked: bool = False  # from the warm interpreter
    values: dict[str, Any] = field(default_factory=dict)  # what the script gave to report()
    shortened: bool = False  # the log was so long that its middle is gone
    unfinished: bool = False  # it ended before its task did, as when a layer calls exit(0)
    deadlocked: bool = False  # it counts as timed out, though it was ended early

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.unfinished

    @cached_property
    def record(self) -> "Log":
        """What the log says of the set-up and the ending. Of a long one, only the ends are read."""
        # Every pytest session imports Run, and few read a log.
        from ...logs.lines import GAP
        from ...logs.log import read_log

        log, end = self.log, _END_CHARACTERS
        return read_log(log if len(log) <= 2 * end else f"{log[:end]}\n{GAP}\n{log[-end:]}")

    @cached_property
    def progress(self) -> "Log":
        """Every line that a solver displayed."""
        from ...logs.log import read_log

        if self.shortened:
            raise CannotRun(
                f"The run printed over {len(self.log) >> 20} MiB, so the middle of its log is "
                "gone, with the numbers there. Raise the solver's `display`, or print less."
            )
        return read_log("".join(_DISPLAYED.findall(self.log)))

    @cached_property
    def failures(self) -> list["Failure"]:
        """Fatal checks and uncaught exceptions that it died with, or else a build's errors."""
        from ...logs.building import build_failures

        if self.ok:
            return []
        certain = [each for each in self.record.failures if each.is_certain]
        return certain or build_failures(self.record)

    @property
    def failure(self) -> "Failure | None":
        return self.failures[0] if self.failures else None

    @property
    def errors(self) -> list[str]:
        """The failures' messages, each on one line."""
        return [failure.quoted for failure in self.failures]

    @property
    def fatal_line(self) -> str | None:
        return self.failure.quoted if self.failure else None

    @property
    def layer(self) -> str | None:
        """The layer being set up when it died."""
        layer = None if self.ok else self.record.layer_in_set_up()
        return layer.name if layer else None

    @property
    def traceback(self) -> str | None:
        return next((each.traceback for each in self.failures[::-1] if each.traceback), None)

    @property
    def stack(self) -> list[str]:
        """The functions on the native stack when it died, innermost first."""
        return [] if self.ok else self.record.stacks[-1]

    @cached_property
    def losses(self) -> list[float]:
        """The solver's loss at each iteration that it displayed."""
        displays = (each for training in self.progress.trainings for each in training.losses)
        return [each.value for each in displays if each.line.level]  # and not a script's own

    def test_outputs(self, name: str) -> list[float]:
        """The values of a test net's output, over all validations."""
        return [value for test in self.progress.validations for value in test.outputs.get(name, [])]

    @property
    def ending(self) -> str:
        """One line on how it ended."""
        if self.deadlocked:
            return "a deadlock: every thread waits for another"
        if self.timed_out:
            return "no end within the time limit"
        if self.over_budget:
            return f"SIGKILL: over the memory budget at +{(self.memory_growth or 0) >> 20} MiB"
        if self.fatal_line:
            return self.fatal_line
        where = f" while setting up {self.layer}" if self.layer else ""
        return (self.signal or f"exit status {self.status}") + where
