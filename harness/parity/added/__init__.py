"""Varies the fields that a fork has added to Caffe's own layers and to the solver.

The catalogue imports this, so the rest of the package is loaded only when it is used.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...catalogue.experiment.job import Job
    from ...targets.target import Target


def variants(target: "Target") -> dict[str, dict[str, Any]]:
    """One for the solver, and one for each message of a layer, that has additions."""
    from .additions import additions

    return {group: {"group": group} for group in additions(target)}


def layer_types(target: "Target", group: str) -> list[str]:
    """Those whose code a group's case is about."""
    from ...layers import scaffolding
    from .additions import readers

    return readers(target).get(group) or [each["type"] for each in scaffolding.regression("", "")]


def check_group(job: "Job", group: str) -> None:
    from .case import check

    check(job, group)
