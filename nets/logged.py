"""Facts that cases check in a solver's log."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness import Run  # mypy knows the package by its folder's name

# Where two sets of weights do not fit: they have as many outputs, so it is the inputs that differ.
SAME_OUTPUTS = re.compile(r"Source param shape is (\d+) .*target param shape is \1 ")


def rates(run: "Run") -> list[float]:
    """The learning rate at each iteration that the solver displayed."""
    return [rate.value for rate in run.progress.rates]


def shape(run: "Run", layer: str, top: int = 0) -> list[int]:
    """The shape of a layer's top in the first net that was set up."""
    layers = (each for net in run.record.nets for each in net.layers)
    return list(next(each for each in layers if each.name == layer).shapes[top])
