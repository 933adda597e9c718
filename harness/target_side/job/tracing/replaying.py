"""Holds a net to a recording. Its data layers have been replaced by inputs.

Once a layer's result is compared, the reference's is put in its place. So each layer gets the
reference's input, in place or not, and an error that it shows is its own.
"""

import time
from functools import partial

import numpy as np

from ..session import tell
from .gaps import ROUNDING, Gaps, Store, gap, mean_size
from .stepping import Step, Stepper, fill, gradient, values

MYPY = False
if MYPY:
    from typing import Any

_TIMED_PASSES = 3


class Replay(object):
    def __init__(self, task):
        # type: (dict[str, Any]) -> None
        self.task, self.stepper, self.store = task, Stepper(task), Store(task["store"])
        self.gaps = Gaps(len(self.stepper.steps))

    def feed(self, batch):
        # type: (int) -> None
        fed = enumerate(self.task["inputs"])
        self.stepper.feed({name: self.store.get(batch, "fed", index) for index, name in fed})

    def set_weights(self, step):
        # type: (Step) -> bool
        """False where they have other shapes than the reference's."""
        stored = []  # type: list[Any]
        while self.store.has("weights", step.number, len(stored)):
            stored.append(self.store.get("weights", step.number, len(stored)))
        sizes = [[blob.count for blob in step.weights], [array.size for array in stored]]
        if sizes[0] != sizes[1]:
            found = {"excess": float("inf"), "shapes": sizes}
            return self.gaps.add(step.number, "forward", found, "weights", 0)
        for blob, array in zip(step.weights, stored):
            values(blob).reshape(-1)[...] = array.ravel()
        return True

    def compare_loaded(self):
        # type: () -> None
        for step in self.stepper.steps:
            if step.number in self.task["loaded"] or step.number in self.stepper.job.loaded[0]:
                for index, blob in enumerate(step.weights):
                    if self.store.has("weights", step.number, index):
                        wanted = self.store.get("weights", step.number, index).ravel()
                        found = gap(values(blob).ravel(), wanted, {"atol": 0, "rtol": ROUNDING})
                        self.gaps.add(step.number, "loaded", found, "weights", index)

    def forward(self, batch, kind):
        # type: (int, str) -> bool
        """Each layer gets the reference's input for "forward", and this side's for "inherited"."""
        self.feed(batch)
        for step in self.stepper.steps:
            if not batch and not self.set_weights(step):
                return False
            self.stepper.forward(step)
            floor = partial(_forward_floor, step)
            for index, blob in enumerate(step.tops):
                if not self._hold(step, kind, (batch, "top", index), values(blob), floor):
                    return False
            for index, blob in enumerate(step.weights if kind == "forward" else []):
                self._hold(step, kind, (batch, "kept", index), values(blob), floor)
        return True

    def backward(self, batch):
        # type: (int) -> None
        if batch % self.task["accumulated"] == 0:
            self.stepper.clear_gradients()
        for step in reversed(self.stepper.steps):
            self.stepper.sum_gradients(step)
            for index in step.split_tops:
                self._hold(step, "backward", (batch, "sum", index), gradient(step.tops[index]))
            pull = sum(float(np.abs(gradient(blob)).sum()) for blob in step.tops)
            self.stepper.backward(step)
            for index in step.awaited:
                floor = partial(_gradient_floor, step, pull, step.bottoms[index])
                seen = gradient(step.bottoms[index])
                self._hold(step, "backward", (batch, "gradient", index), seen, floor)
            for index in step.learning:
                floor = partial(_weight_floor, step, pull, step.weights[index])
                seen = gradient(step.weights[index])
                self._hold(step, "backward", (batch, "weight_gradient", index), seen, floor)

    def _hold(self, step, kind, key, seen, floor=lambda: 0.0):
        # type: (Step, str, tuple[int, str, int], Any, Any) -> bool
        batch, what, index = key
        if what != "top" and not self.store.has(batch, what, step.number, index):
            return True
        wanted, tolerance = self.store.get(batch, what, step.number, index), self.task["tolerance"]
        if what in ("kept", "weight_gradient") and wanted.size == seen.size:
            wanted = wanted.reshape(seen.shape)  # old builds give weights four axes
        random = step.number in self.task["random"] and what != "sum"
        if random and seen.shape != wanted.shape and what == "top":
            fill(step.tops[index], wanted)
            return True
        compared = seen
        if random and seen.shape == wanted.shape:
            # What both sides' Dropout lets through must agree. Of other random layers nothing need.
            shared = (seen != 0) & (wanted != 0) & (step.facts["type"] == "Dropout")
            compared = np.where(shared, seen, wanted)
        found = gap(compared, wanted, tolerance, floor)
        if found.get("count") and what == "gradient" and step.facts["takes_maximum"]:
            found = gap(
                _ties_alike(seen, wanted, values(step.bottoms[0])), wanted, tolerance, floor
            )
        if not self.gaps.add(step.number, kind, found, what, index):
            return False
        if random or (found["excess"] and kind != "inherited"):
            seen[...] = wanted
        return True


def _forward_floor(step):
    # type: (Step) -> float
    return ROUNDING * min([1.0] + [mean_size(values(blob)) for blob in step.bottoms[:1]])


def _gradient_floor(step, pull, bottom):
    # type: (Step, float, Any) -> float
    """`pull` is the size of all the gradient that came in. A loss shares it among its samples."""
    array = values(bottom)
    is_loss = all(blob.count == 1 for blob in step.tops[:1]) and array.ndim > 1
    return float(ROUNDING * pull / max(array.size // (array.shape[1] if is_loss else 1), 1))


def _weight_floor(step, pull, weights):
    # type: (Step, float, Any) -> float
    """The bias before a BatchNorm has a gradient of 0, of which only rounding is left."""
    array = values(weights)
    inputs = [mean_size(values(blob)) for blob in step.bottoms[:1]]
    size = inputs[0] if inputs and weights is step.weights[0] else 1.0
    return float(ROUNDING * pull * size / len(np.atleast_1d(array)))


def _ties_alike(seen, wanted, taken):
    # type: (Any, Any, Any) -> Any
    """MAX pooling may give the gradient to any of equal inputs, so theirs are compared as sums."""
    seen, planes = np.array(seen), (-1, int(np.prod(taken.shape[2:])))
    for ours, theirs, plane in zip(*[array.reshape(planes) for array in (seen, wanted, taken)]):
        groups = np.unique(plane, return_inverse=True)[1]
        left = np.bincount(groups, ours - theirs) / np.bincount(groups)
        ours[...] = theirs + left[groups]
    return seen


def replay(task):
    # type: (dict[str, Any]) -> Replay
    net = Replay(task)
    if task["job"]["weights"]:
        net.compare_loaded()
    with np.errstate(all="ignore"):
        for batch in range(task["passes"]):
            if not net.forward(batch, "forward"):
                break
            if net.stepper.solver:
                net.backward(batch)
        else:
            for batch in range(task["passes"]):
                net.forward(batch, "inherited")
    tell(gaps=net.gaps.worst)
    return net


def time_layers(task):
    # type: (dict[str, Any]) -> Replay
    """Each layer's least time in a few passes. On the CPU, time that others took is not counted."""
    net = Replay(task)
    stepper = net.stepper
    clock = (
        time.time if task["gpus"] else getattr(time, "process_time", None) or vars(time)["clock"]
    )

    def timed(step, run):
        # type: (Step, Any) -> float
        began = clock()
        run(step.place, step.place)
        stepper.job.watch_device(step.number)
        return float(clock() - began)

    for step in stepper.steps:
        net.set_weights(step)
    passes = []
    for _ in range(1 + _TIMED_PASSES):
        net.feed(0)
        seconds = []
        for step in stepper.steps:
            stepper.forward(step, run=False)
            seconds.append(timed(step, stepper.net._forward))
        for step in reversed(stepper.steps) if stepper.solver else []:
            stepper.sum_gradients(step)
            seconds[step.number] += timed(step, stepper.net._backward)
        passes.append(seconds)
    tell(seconds=[min(each) for each in zip(*passes[1:])])
    return net
