"""The tolerances, and the comparisons of numbers that use them."""

from collections.abc import Mapping
from typing import Any

from ..catalogue.experiment.job import Job

# Both are fractions of the largest value in the array that is compared.
DEVICE_TOLERANCE = 1e-4
DIFFERENCE_TOLERANCE = 2e-3

# On Ampere and later, cuDNN would otherwise round convolutions' inputs to 10 bits.
FULL_PRECISION = {"NVIDIA_TF32_OVERRIDE": "0"}


def expect_alike(job: Job, seen: Any, expected: Any, what: str) -> None:
    """Two computations of the same numbers."""
    if seen.size or expected.size:
        job.expect_close(seen, expected, what, DEVICE_TOLERANCE)


def expect_as_on_cpu(job: Job, seen: Mapping[str, Any], cpu: Mapping[str, Any], who: str) -> None:
    for name, expected in sorted(cpu.items()):
        expect_alike(job, seen[name], expected, f"{name}, {who} against the CPU")


def slope_mismatch(gradient: Any, rows: Any) -> str | None:
    """Where a gradient is furthest from its finite differences, if that is too far."""
    import numpy as np

    places, slopes, noise = rows[:, 0].astype(int), rows[:, 1], rows[:, 2]
    computed = np.ravel(gradient)[places]
    largest = max(np.abs(slopes).max(initial=0), np.abs(gradient).max(initial=0))
    excess = np.abs(computed - slopes) - noise - DIFFERENCE_TOLERANCE * largest - 1e-7
    if (excess <= 0).all():
        return None
    worst = int(np.argmax(excess))  # the first NaN, if there is one
    index = tuple(map(int, np.unravel_index(places[worst], gradient.shape)))
    said = f"{computed[worst]:.6g}, expected {slopes[worst]:.6g} at {list(index)}"
    factor = computed[worst] / slopes[worst] if slopes[worst] else np.nan
    if len(places) > 1 and np.abs(computed - factor * slopes).max() < 0.01 * largest:
        said += f" (every element is {factor:.3g} times its slope)"
    return said


def record_all(job: Job, numbers: Mapping[str, Any], prefix: str = "") -> None:
    import numpy as np

    for name, values in sorted(numbers.items()):
        job.expect(np.isfinite(values).all(), f"{name} is not finite")
        job.record(prefix + name, values)
