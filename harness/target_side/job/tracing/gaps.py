"""Keeps how far each layer is from the reference, and which could not be compared.

It does not import Caffe, so that OpenCV's side can use it too.
"""

import os

import numpy as np

from ...closeness import RTOL, compare

MYPY = False
if MYPY:
    from typing import Any

_SAMPLE = 512
_TRANSFORMED = 8  # times the rounding of a plain sum, for a convolution by Winograd or FFT


class Store(object):
    """A folder of the reference's arrays, each named by its parts, as in 0-top-12-0.npy."""

    def __init__(self, folder):
        # type: (str) -> None
        self._folder = folder
        self.with_nan = set()  # type: set[Any]  # the first parts of such arrays' names

    def _path(self, parts):
        # type: (tuple[Any, ...]) -> str
        return os.path.join(self._folder, "-".join(map(str, parts)) + ".npy")

    def put(self, array, *parts):
        # type: (Any, *Any) -> None
        np.save(self._path(parts), array)
        if has_nan([array]):
            self.with_nan.add(parts[0])

    def has(self, *parts):
        # type: (*Any) -> bool
        return os.path.exists(self._path(parts))

    def get(self, *parts):
        # type: (*Any) -> Any
        return np.load(self._path(parts))


def has_nan(arrays):
    # type: (list[Any]) -> bool
    return any(array.size and np.isnan(array.min()) for array in arrays)


def usual_size(array):
    # type: (Any) -> float
    """The median of some values that are finite and not 0, which a few large ones do not move."""
    sizes = np.abs(array.ravel()[:: (array.size // _SAMPLE) | 1])
    sizes = np.sort(sizes[np.isfinite(sizes) & (sizes != 0)])
    return float(sizes[(sizes.size - 1) // 2]) if sizes.size else 0.0


def guessed_terms(facts, taken):
    # type: (dict[str, Any], list[Any]) -> float
    """A sigmoid, a loss or a normalisation subtracts numbers of about 1, or of its input's size."""
    return min([1.0] + [usual_size(array) for array in taken[:1]]) if facts["cancels"] else 0.0


def sum_sizes(sums, transformed):
    # type: (Any, bool) -> Any
    """`sums` are of the terms' sizes. Winograd and FFT spread their rounding over a plane."""
    sums = np.where(np.isfinite(sums), sums, 0)
    if transformed and sums.ndim == 4:
        return _TRANSFORMED * sums.max(axis=(2, 3), keepdims=True)
    return sums


class Gaps(object):
    """For each layer, the worst gap of each kind that trace/result.py lists."""

    def __init__(self, layers, task):
        # type: (int, dict[str, Any]) -> None
        self.worst = [{} for _ in range(layers)]  # type: list[dict[str, Any]]
        self.not_compared = [None] * layers  # type: list[str | None]
        self._task = task
        self._is_spare = self._took_nan = False

    def begin(self, batch, taken):
        # type: (int, list[Any]) -> None
        """Before a layer runs on the arrays `taken`."""
        self._is_spare = batch >= self._task["passes"] - self._task["spare"]
        self._took_nan = has_nan(taken)

    def hold(self, place, seen, wanted, terms=0.0, measure=None, rtol=RTOL):
        # type: (tuple[int, str, str, int], Any, Any, Any, Any, float) -> dict[str, Any]
        """`terms` is a guess at the size of what was summed. `measure` gives it, at a cost."""
        rtol, atol = rtol if self._task["rtol"] is None else self._task["rtol"], self._task["atol"]
        terms = terms if atol is None else 0.0
        found = compare(seen, wanted, rtol, atol, terms)
        blind = self._took_nan or bool(found.get("nan"))
        if found.get("nan"):
            both = np.isnan(seen) & np.isnan(wanted)
            seen, wanted = np.where(both, 0, seen), np.where(both, 0, wanted)
            found = compare(seen, wanted, rtol, atol, terms)
        if found.get("count") and measure and atol is None:
            seen = np.array(seen)  # measuring runs the layer again
            found = compare(seen, wanted, rtol, atol, measure())
        found.pop("nan", None)
        if blind and not self._is_spare and place[1] != "inherited":
            self.not_compared[place[0]] = "nan"
        excused = self._took_nan and self._is_spare and "shapes" not in found
        if not blind or (found["excess"] > 1 and not excused):
            self.add(place, found)
        return found

    def add(self, place, found):
        # type: (tuple[int, str, str, int], dict[str, Any]) -> None
        layer, kind, what, index = place
        known = self.worst[layer].get(kind)
        if not known or found["excess"] > known["excess"] or "shapes" in found:
            self.worst[layer][kind] = dict(found, what=what, index=index)

    def told(self):
        # type: () -> dict[str, Any]
        return {"gaps": self.worst, "not_compared": self.not_compared}
