"""Checks the layer types that no written net covers, such as a fork's own, with no set-up.

The catalogue imports this, so the rest of the package is loaded only when it is used.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...catalogue.experiment.job import Job
    from ...targets.target import Target


def variants(target: "Target") -> dict[str, dict[str, Any]]:
    from .library import library_of

    return {f"own-{kind}": {"kind": kind} for kind in library_of(target).kinds}


def passed_over(target: "Target") -> list[str]:
    """A sentence on each net that could not be used."""
    from .library import library_of

    return library_of(target).passed_over


def check_layer(job: "Job", kind: str) -> None:
    from .case import check

    check(job, kind)
