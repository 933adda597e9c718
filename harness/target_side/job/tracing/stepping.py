"""Runs a job's first net one layer at a time."""

from collections import defaultdict

import caffe
import numpy as np

from ..opening import Opened
from ..session import enter, tell

MYPY = False
if MYPY:
    from typing import Any

_NOTHING = np.zeros(0, np.float32)


def values(blob):
    # type: (Any) -> Any
    return blob.data if blob.count else _NOTHING


def gradient(blob):
    # type: (Any) -> Any
    return blob.diff if blob.count else _NOTHING


def fill(blob, array):
    # type: (Any, Any) -> None
    if blob.count != array.size or values(blob).shape != array.shape:
        blob.reshape(*array.shape)
    values(blob)[...] = array


class Step(object):
    """One of the job's layers. `facts` is its entry in job/wiring.py's list."""

    def __init__(self, number, facts, place, weights):
        # type: (int, dict[str, Any], int, list[Any]) -> None
        self.number, self.facts, self.place, self.weights = number, facts, place, weights
        self.tops = []  # type: list[Any]
        self.bottoms = []  # type: list[Any]
        self.split_tops = []  # type: list[int]
        self.keeps_statistics = facts["has_statistics"] and len(weights) == 3
        moved = [] if self.keeps_statistics else range(len(weights))
        self.learning = [number for number in moved if number not in facts["frozen"]]
        self.loss_tops = []  # type: list[int]
        self.under_loss = False
        self.awaited = []  # type: list[int]  # the bottoms whose gradient some weights wait for


class Stepper(object):
    def __init__(self, task):
        # type: (dict[str, Any]) -> None
        if hasattr(caffe, "set_random_seed"):
            caffe.set_random_seed(1 + task.get("seed", 0))  # a solver sets its own
        self.job = Opened(task["job"])
        self.solver, self.net = self.job.solver, self.job.nets[0]
        self.blobs = dict(zip(self.net._blob_names, self.net._blobs))
        places, layers = self.job.places[0], self.net.layers
        self.steps = [
            Step(number, facts, place, list(layers[place].blobs))
            for number, (facts, place) in enumerate(zip(task["layers"], places))
        ]
        self.weights = [blob for step in self.steps for blob in step.weights]
        self._starts = [0] + [place + 1 for place in places]
        self._ends = places[1:] + [len(layers)]
        self._wire(task["inputs"], task["forces_backward"])
        self._find_losses()
        enter("a pass", 0)

    def _wire(self, inputs, forced):
        # type: (list[str], bool) -> None
        """Old builds do not tell a layer's bottoms, so those that are split are found by name."""
        origins = {name: ("input", index) for index, name in enumerate(inputs)}
        makers = {}  # type: dict[str, Step]
        awaited = set(inputs if forced else ())
        readers = defaultdict(list)  # type: dict[Any, list[tuple[Step, int]]]
        for step in self.steps:
            bottoms, tops = step.facts["bottoms"], step.facts["tops"]
            for index, name in enumerate(bottoms):
                readers[name, origins[name], makers.get(name)].append((step, index))
            step.bottoms = [self.blobs[name] for name in bottoms]
            step.tops = [self.blobs[name] for name in tops]
            step.awaited = [index for index, name in enumerate(bottoms) if name in awaited]
            for index, name in enumerate(tops):
                origins[name], makers[name] = (step.facts["name"], index), step
                if step.awaited or step.learning:
                    awaited.add(name)
        for (name, (layer, top), maker), uses in readers.items():
            splits = []  # type: list[Any]
            while "%s_%s_%d_split_%d" % (name, layer, top, len(splits)) in self.blobs:
                splits.append(self.blobs["%s_%s_%d_split_%d" % (name, layer, top, len(splits))])
            # A loss weight takes the first.
            for (step, index), blob in zip(uses[::-1], splits[::-1]):
                step.bottoms[index] = blob
            if splits and maker:
                maker.split_tops.append(top)

    def _find_losses(self):
        # type: () -> None
        weighted = {x for x, w in zip(self.net._blob_names, self.net._blob_loss_weights) if w}
        feeding = set()  # type: set[str]
        for step in reversed(self.steps):
            tops = step.facts["tops"]
            for index, top in enumerate(tops):
                if weighted & {top, "%s_%s_%d_split_0" % (top, step.facts["name"], index)}:
                    step.loss_tops.append(index)
            step.under_loss = bool(step.loss_tops or feeding.intersection(tops))
            feeding.update(step.facts["bottoms"] if step.under_loss else ())

    def forward(self, step, run=True):
        # type: (Step, bool) -> None
        """With the splits that come before it. Those run even where the layer does not."""
        if run:
            tell(layer=step.number)
        first, last = self._starts[step.number], step.place - (not run)
        if first <= last:
            self.net._forward(first, last)
        self.job.watch_device(step.number)

    def sum_gradients(self, step):
        # type: (Step) -> None
        """Runs the splits of its tops backward."""
        tell(layer=step.number)
        if self._ends[step.number] - 1 > step.place:
            self.net._backward(self._ends[step.number] - 1, step.place + 1)

    def backward(self, step):
        # type: (Step) -> None
        self.net._backward(step.place, step.place)
        self.job.watch_device(step.number)

    def clear_gradients(self):
        # type: () -> None
        for blob in self.weights:
            gradient(blob)[...] = 0

    def feed(self, arrays):
        # type: (dict[str, Any]) -> None
        for name, array in arrays.items():
            fill(self.blobs[name], array)


def load_given(paths):
    # type: (dict[str, str]) -> dict[str, Any]
    """The values of the blobs that no data layer fills."""
    return {name: np.load(path) for name, path in paths.items()}


def seed_numpy(batch, number):
    # type: (int, int) -> None
    """A Python layer that draws from NumPy then draws the same on both sides."""
    np.random.seed([batch, number])
