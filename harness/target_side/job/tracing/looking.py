"""One pass, with the range of every layer's numbers, up to the first that is not finite."""

import numpy as np

from .stepping import Step, Stepper, gradient, values

MYPY = False
if MYPY:
    from typing import Any


def extent(arrays):
    # type: (list[Any]) -> list[float] | None
    """The least and the greatest. Both are NaN if any value is."""
    full = [array for array in arrays if array.size]
    if not full:
        return None
    return [float(np.min([a.min() for a in full])), float(np.max([a.max() for a in full]))]


class Look(object):
    """With a `batch`, the data layers do not run."""

    def __init__(self, stepper, batch=None):
        # type: (Stepper, dict[str, Any] | None) -> None
        self.ranges = [{} for _ in stepper.steps]  # type: list[dict[str, Any]]
        self.bad = None  # type: dict[str, Any] | None
        stepper.feed(batch or {})
        for step in stepper.steps:
            idle = step.facts["given"] or (step.facts["source"] and batch is not None)
            if self._sees(step, "weights", "weights", [values(blob) for blob in step.weights]):
                return
            names = step.facts["bottoms"]
            copies = [np.array(values(stepper.blobs[x])) for x in names if step.facts["in_place"]]
            stepper.forward(step, run=not idle)
            taken = copies or [values(blob) for blob in step.bottoms]
            kept = [values(blob) for blob in step.weights] if step.keeps_statistics else []
            tops = [values(blob) for blob in step.tops]
            if self._sees(step, "forward", "values", tops, taken):
                return
            if self._sees(step, "forward", "weights", kept, taken):
                return
        if stepper.solver:
            self._backward(stepper)

    def _backward(self, stepper):
        # type: (Stepper) -> None
        stepper.clear_gradients()
        for step in reversed(stepper.steps):
            stepper.sum_gradients(step)
            stepper.backward(step)
            taken = [values(blob) for blob in step.bottoms]
            passed = [gradient(step.bottoms[index]) for index in step.awaited]
            own = [gradient(step.weights[index]) for index in step.learning]
            if self._sees(step, "backward", "gradients", passed, taken):
                return
            if self._sees(step, "backward", "weight_gradients", own, taken):
                return

    def _sees(self, step, direction, what, arrays, taken=()):
        # type: (Step, str, str, list[Any], Any) -> bool
        found = extent(arrays)
        if found is None:
            return False
        self.ranges[step.number][what] = found
        if np.isfinite(found).all() or not (step.facts["matters"] or what == "weights"):
            return False
        array = next(each for each in arrays if not np.isfinite(each).all())
        wrong = ~np.isfinite(array)
        at = tuple(int(n) for n in np.argwhere(np.atleast_1d(wrong))[0][: array.ndim])
        by_row = array.ndim and what in ("values", "gradients")
        rows = np.flatnonzero(wrong.reshape(len(array), -1).any(axis=1)) if by_row else ()
        alike = [each for each in taken if each.shape == array.shape and by_row]
        self.bad = {
            "layer": step.number,
            "direction": direction,
            "what": what,
            "at": at,
            "value": float(array[at]),
            "count": int(wrong.sum()),
            "shape": array.shape,
            "rows": [int(row) for row in rows],
            "inputs_there": [float(each[at]) for each in alike],
            "inputs": extent(list(taken)),
        }
        return True
