"""Generated nets, held to an independent definition of each layer and solver.

The catalogue imports this, so the rest of the package is loaded only when it is used.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...catalogue.experiment.job import Job
    from ...targets.target import Target


def variants(target: "Target") -> dict[str, dict[str, Any]]:
    """One for each layer type that is defined and registered, and for nets and solvers."""
    from .generating import DEFINITIONS, FAMILIES

    names = (name for name in FAMILIES if name in target.layer_types or name not in DEFINITIONS)
    return {name: {"family": name} for name in names}


def check_family(job: "Job", family: str) -> None:
    from .case import check

    check(job, family)
