"""Holds cv2.dnn to a recording. It runs as a script, in an interpreter that need not have Caffe.

OpenCV fuses layers and keeps no blobs, so each layer is also a net of its own.
"""

import json
import sys

import cv2
import numpy as np

from .gaps import ROUNDING, Gaps, Store, gap

MYPY = False
if MYPY:
    from typing import Any

_TIMED_PASSES = 3


class Piece(object):
    """A net. `inputs` has each input's name, and the last parts of its name in the store."""

    def __init__(self, facts):
        # type: (dict[str, Any]) -> None
        self.facts = facts
        self.net = vars(cv2.dnn)["readNetFromCaffe"](str(facts["text"]), str(facts["weights"]))

    def run(self, arrays):
        # type: (list[Any]) -> list[list[Any]]
        """The tops of each of the layers that are its `outputs`."""
        for (name, _), array in zip(self.facts["inputs"], arrays):
            self.net.setInput(np.array(array), str(name))
        outputs = [names for _, names in self.facts["outputs"]]
        tops = iter(self.net.forward([str(name) for names in outputs for name in names]))
        return [[np.array(next(tops)) for _ in names] for names in outputs]

    def stored_inputs(self, store, batch):
        # type: (Store, int) -> list[Any]
        return [store.get(batch, *key) for _, key in self.facts["inputs"]]


def _shaped_as(seen, wanted):
    # type: (Any, Any) -> Any
    """OpenCV adds and drops axes of length 1."""
    return seen.reshape(wanted.shape) if seen.squeeze().shape == wanted.squeeze().shape else seen


def _pieces(task):
    # type: (dict[str, Any]) -> Any
    for number, facts in enumerate(task["pieces"]):
        if facts["outputs"][0][1]:  # a Silence layer has nothing to compare
            _tell(task, layer=number)
            yield number, Piece(facts)
    _tell(task, layer=None)


def replay(task):
    # type: (dict[str, Any]) -> None
    store, gaps = Store(task["store"]), Gaps(len(task["pieces"]))

    def hold(kind, batch, number, tops):
        # type: (str, int, int, list[Any]) -> bool
        for index, top in enumerate(tops):
            if store.has(batch, "top", number, index):
                wanted = store.get(batch, "top", number, index)
                tops[index] = _shaped_as(top, wanted)
                found = gap(tops[index], wanted, task["tolerance"], lambda: ROUNDING)
                if not gaps.add(number, kind, found, "top", index):
                    return False
        return True

    for batch in range(task["passes"]):
        own = {}  # type: dict[tuple[Any, ...], Any]
        for number, piece in _pieces(task):
            taken = piece.stored_inputs(store, batch)
            if not hold("forward", batch, number, piece.run(taken)[0]):
                return _tell(task, gaps=gaps.worst)
            keys = [tuple(key) for _, key in piece.facts["inputs"]]
            tops = piece.run([own.get(key, array) for key, array in zip(keys, taken)])[0]
            hold("inherited", batch, number, tops)
            own.update((("top", number, index), top) for index, top in enumerate(tops))
        whole = Piece(task["whole"])
        answers = whole.run(whole.stored_inputs(store, batch))
        for (number, _), tops in zip(task["whole"]["outputs"], answers):
            hold("whole", batch, number, tops)
    return _tell(task, gaps=gaps.worst)


def time_layers(task):
    # type: (dict[str, Any]) -> None
    """As OpenCV measures them, which leaves out the copying of inputs and outputs."""
    store, seconds = Store(task["store"]), [0.0] * len(task["pieces"])
    for number, piece in _pieces(task):
        taken, ticks = piece.stored_inputs(store, 0), []
        for _ in range(1 + _TIMED_PASSES):
            piece.run(taken)
            readers = len(piece.facts["outputs"][0][1])
            ticks.append(float(piece.net.getPerfProfile()[1].ravel()[:-readers].sum()))
        seconds[number] = min(ticks[1:]) / cv2.getTickFrequency()
    _tell(task, seconds=seconds)


def _tell(task, **values):
    # type: (dict[str, Any], **Any) -> None
    with open(task["answer"], "w") as out:
        json.dump(values, out)


if __name__ == "__main__":
    with open(sys.argv[1]) as source:
        given = json.load(source)
    cv2.setNumThreads(1)  # as Caffe's side has
    {"replay": replay, "time_layers": time_layers}[given["call"]](given)
