"""Comparisons of a net's numbers, as a case's checks."""

from collections.abc import Mapping
from typing import Any

from ..catalogue.experiment.job import Job
from ..catalogue.experiment.signals import WrongResult


def expect_alike(job: Job, seen: Any, expected: Any, what: str) -> None:
    """Two computations of the same numbers."""
    if seen.size or expected.size:
        job.expect_close(seen, expected, what)


def expect_as_on_cpu(job: Job, seen: Mapping[str, Any], cpu: Mapping[str, Any], who: str) -> None:
    """Outputs come first: where they differ, the gradients follow."""
    for name in sorted(cpu, key=lambda name: ("gradient" in name, name)):
        try:
            expect_alike(job, seen[name], cpu[name], f"{name}, {who} against the CPU")
        except WrongResult:
            job.blame(None, "Backward" if "gradient" in name else "Forward")
            raise


def are_numbers(values: Any) -> bool:
    """Finite, but for the -inf with which a mask hides some of them."""
    import numpy as np

    finite = np.isfinite(values)
    return bool(finite.all() or (finite.any() and (finite | np.isneginf(values)).all()))


def record_all(job: Job, numbers: Mapping[str, Any]) -> None:
    for name, values in sorted(numbers.items()):
        job.record(name, values)
    for name, values in sorted(numbers.items()):
        job.expect(are_numbers(values), f"{name} is not finite")
