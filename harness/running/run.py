"""How a run ended."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..logs import reading


@dataclass(frozen=True)
class Run:
    """One finished process."""

    log: str  # standard output and error together, capped
    status: int | None = 0  # the exit status, or None after a signal
    signal: str | None = None  # such as "SIGFPE"
    timed_out: bool = False
    over_budget: bool = False  # the SIGKILL is the harness's, in place of the kernel's
    peak_memory: int = 0  # bytes resident, from the kernel's record
    memory_growth: int | None = None  # the peak above the start, for a run with a budget
    seconds: float = 0.0
    forked: bool = False  # from the warm interpreter
    values: dict[str, Any] = field(default_factory=dict)  # what the script gave to report()

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    @property
    def ok(self) -> bool:
        return self.status == 0

    @cached_property
    def errors(self) -> list[str]:
        """The messages that it died with, without their glog prefixes."""
        return [] if self.ok else reading.error_lines(self.log)

    @property
    def fatal_line(self) -> str | None:
        return self.errors[0] if self.errors else None

    @cached_property
    def layer(self) -> str | None:
        """The layer being set up when it died."""
        return None if self.ok else reading.layer_being_set_up(self.log)

    @property
    def traceback(self) -> str | None:
        return None if self.ok else reading.python_traceback(self.log)

    @property
    def stack(self) -> list[str]:
        """The functions on the native stack when it died, innermost first."""
        return [] if self.ok else reading.native_stack(self.log)

    @property
    def layer_without_cpu_code(self) -> str | None:
        """The type whose forward pass on the CPU is only a stub, if the run died of that."""
        stubs = (
            re.match(r"caffe::(\w+?)(?:Layer)?<.*::Forward_cpu", frame) for frame in self.stack
        )
        stub = next(filter(None, stubs), None)
        return stub[1] if stub and "Not Implemented" in self.ending else None

    @cached_property
    def losses(self) -> list[float]:
        """The solver's loss at each iteration that it displayed."""
        return reading.losses(self.log)

    def test_outputs(self, name: str) -> list[float]:
        """The values of a test net's output, over all validations."""
        return reading.test_outputs(self.log, name)

    @property
    def ending(self) -> str:
        """One line on how it ended."""
        if self.timed_out:
            return "no end within the time limit"
        if self.over_budget:
            return f"SIGKILL: over the memory budget at +{(self.memory_growth or 0) >> 20} MiB"
        if self.fatal_line:
            return self.fatal_line
        where = f" while setting up {self.layer}" if self.layer else ""
        return (self.signal or f"exit status {self.status}") + where
