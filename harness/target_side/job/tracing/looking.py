"""One pass, with the range of every layer's numbers, up to the first that does harm.

A value that is not finite may do none, as a mask's -inf before a softmax. So the blame is
followed back from the harm, along the arrays that carried it.
"""

import numpy as np

from .stepping import Step, Stepper, gradient, values

MYPY = False
if MYPY:
    from typing import Any

_MASK, _OVERFLOW, _NAN = range(3)  # -inf, +inf and NaN: the least harmful first


def extent(arrays):
    # type: (list[Any]) -> list[float] | None
    """The least and the greatest. Both are NaN if any value is."""
    full = [array for array in arrays if array.size]
    if not full:
        return None
    return [float(np.min([a.min() for a in full])), float(np.max([a.max() for a in full]))]


def _rows(wrong):
    # type: (Any) -> list[int]
    return [int(row) for row in np.flatnonzero(wrong.reshape(len(wrong), -1).any(axis=1))]


class Flaw(object):
    """An array that is not finite. `causes` are those among what its layer took."""

    def __init__(self, place, array, taken, causes):
        # type: (tuple[int, str, str, int], Any, list[Any], list[Flaw]) -> None
        top = array.max()
        self.kind = _NAN if np.isnan(top) else _OVERFLOW if top == np.inf else _MASK
        self.key, self.causes = (place, self.kind), causes
        wrong = ~np.isfinite(array)
        worst = wrong if self.kind == _MASK else np.isnan(array) | (array == top)
        at = tuple(map(int, np.unravel_index(worst.argmax(), array.shape))) if array.ndim else ()
        by_row = array.ndim and place[2] in ("values", "gradients")
        self.reached = set(_rows(wrong) if by_row else ())
        self.told = {
            "layer": place[0],
            "direction": place[1],
            "what": place[2],
            "at": at,
            "value": float(array[at]),
            "count": int(wrong.sum()),
            "shape": array.shape,
            "rows": _rows(worst) if by_row else [],
            "inputs_there": [float(x[at]) for x in taken if x.shape == array.shape and by_row],
            "inputs": extent(taken),
        }  # type: dict[str, Any]

    def may_cause(self, later):
        # type: (Flaw) -> bool
        """Not an infinity that other rows of the batch got over."""
        alike = later.reached and self.told["shape"][:1] == later.told["shape"][:1]
        return self.kind == _NAN or not alike or later.reached.issuperset(self.told["rows"])


class Look(object):
    """With a `batch`, the data layers do not run."""

    def __init__(self, stepper, batch=None):
        # type: (Stepper, dict[str, Any] | None) -> None
        self.ranges = [{} for _ in stepper.steps]  # type: list[dict[str, Any]]
        self.flaws = []  # type: list[Flaw]
        self.harm = None  # type: Flaw | None
        self._trains = bool(stepper.solver) and any(step.loss_tops for step in stepper.steps)
        self._met = {}  # type: dict[int, list[Flaw]]  # in each layer's weights and bottoms
        stepper.feed(batch or {})
        held = {}  # type: dict[str, list[Flaw]]  # in each blob
        for step in stepper.steps:
            weights, names = [values(blob) for blob in step.weights], step.facts["bottoms"]
            met = [
                x for own in self._sees(step, "weights", "weights", weights, [], []) for x in own
            ]
            if self.harm:
                return
            self._met[step.number] = met = met + [x for name in names for x in held.get(name, [])]
            idle = step.facts["given"] or (step.facts["source"] and batch is not None)
            copies = [np.array(values(stepper.blobs[x])) for x in names if step.facts["in_place"]]
            stepper.forward(step, run=not idle)
            taken = copies or [values(blob) for blob in step.bottoms]
            tops = [values(blob) for blob in step.tops]
            found = self._sees(step, "forward", "values", tops, taken, met)
            held.update(zip(step.facts["tops"], found))
            if step.keeps_statistics:
                kept = [values(blob) for blob in step.weights]
                self._sees(step, "forward", "weights", kept, taken, met)
            if self.harm:
                return
        if stepper.solver:
            self._backward(stepper)

    def origin(self, usual):
        # type: (list[Flaw]) -> Flaw | None
        """Where the harm began. `usual` are the flaws of passes that they did not harm."""
        flaw, harmless = self.harm, {each.key for each in usual}
        while flaw:
            causes = [x for x in flaw.causes if x.key not in harmless and x.may_cause(flaw)]
            if not causes:
                break
            flaw = max(causes[::-1], key=lambda each: each.kind)
        return flaw

    def pull(self):
        # type: () -> float
        """The size of the largest of the weights' gradients."""
        ends = [abs(end) for each in self.ranges for end in each.get("weight_gradients", ())]
        return np.inf if self.harm else float(max(ends or [0]))

    def _backward(self, stepper):
        # type: (Stepper) -> None
        stepper.clear_gradients()
        held = {}  # type: dict[str, list[Flaw]]  # in each blob's gradient
        for step in reversed(stepper.steps):
            stepper.sum_gradients(step)
            stepper.backward(step)
            met = self._met[step.number] + [x for n in step.facts["tops"] for x in held.pop(n, [])]
            taken = [values(blob) for blob in step.bottoms]
            passed = [gradient(step.bottoms[index]) for index in step.awaited]
            found = self._sees(step, "backward", "gradients", passed, taken, met)
            for index, flaws in zip(step.awaited, found):
                held.setdefault(step.facts["bottoms"][index], []).extend(flaws)
            own = [gradient(step.weights[index]) for index in step.learning]
            self._sees(step, "backward", "weight_gradients", own, taken, met)
            if self.harm:
                return

    def _sees(self, step, direction, what, arrays, taken, causes):
        # type: (Step, str, str, list[Any], list[Any], list[Flaw]) -> list[list[Flaw]]
        """Each array's flaw, or none."""
        found, ends = [[] for _ in arrays], extent(arrays)  # type: (list[list[Flaw]], Any)
        if ends:
            self.ranges[step.number][what] = ends
        if not ends or np.isfinite(ends).all():
            return found
        for index, array in enumerate(arrays):
            if not np.isfinite(array).all():
                flaw = Flaw((step.number, direction, what, index), array, taken, causes)
                found[index].append(flaw)
                self.flaws.append(flaw)
                if not self.harm and self._harms(step, what, index, flaw.kind):
                    self.harm = flaw
        return found

    def _harms(self, step, what, index, kind):
        # type: (Step, str, int, int) -> bool
        if what != "values":
            return what == "weight_gradients" or (what == "weights" and kind != _MASK)
        if self._trains:
            return index in step.loss_tops
        return kind == _NAN or index in step.facts["outputs"]
