"""Holds each element of an array to the reference's: |seen - wanted| <= atol + rtol * |wanted|.

It does not import Caffe, so that OpenCV's side can use it too.
"""

import os

import numpy as np

MYPY = False
if MYPY:
    from typing import Any

ROUNDING = 1e-6  # of the terms of a sum: a few times float32's resolution
_SHARE_OF_MEAN = 1e-4
_PIECE = 1 << 16  # values at a time, which stay in the cache
_TINY = 1e-37  # below it, devices differ in whether they flush to zero


class Store(object):
    """A folder of the reference's arrays, each named by its parts, as in 0-top-12-0.npy."""

    def __init__(self, folder):
        # type: (str) -> None
        self._folder = folder

    def _path(self, parts):
        # type: (tuple[Any, ...]) -> str
        return os.path.join(self._folder, "-".join(map(str, parts)) + ".npy")

    def put(self, array, *parts):
        # type: (Any, *Any) -> None
        np.save(self._path(parts), array)

    def has(self, *parts):
        # type: (*Any) -> bool
        return os.path.exists(self._path(parts))

    def get(self, *parts):
        # type: (*Any) -> Any
        return np.load(self._path(parts))


def mean_size(array):
    # type: (Any) -> float
    """Of the values that are finite and not 0."""
    sizes = np.abs(array)
    total = float(sizes.sum())
    if not total < 1e30:  # as from a pooling window with nothing in it
        sizes = sizes[sizes < 1e30]
        total = float(sizes.sum(dtype=float))
    return total / max(int(np.count_nonzero(sizes != 0)), 1)


def gap(seen, wanted, tolerance, floor=lambda: 0.0):
    # type: (Any, Any, dict[str, Any], Any) -> dict[str, Any]
    """The worst element. Its `excess` is its error over what is allowed, so up to 1 agrees.

    `floor` gives the error that rounding may leave where the terms of a sum cancel.
    """
    if seen.shape != wanted.shape:
        return {"excess": float("inf"), "shapes": [seen.shape, wanted.shape]}
    if np.array_equal(seen, wanted):
        return {"excess": 0.0}
    atol, rtol = tolerance["atol"], tolerance["rtol"]
    if atol is None:
        atol = max(_SHARE_OF_MEAN * mean_size(wanted), floor())
    atol = max(atol, _TINY)
    ours, theirs = seen.ravel(), wanted.ravel()
    worst, place, count = 0.0, 0, 0
    for start in range(0, ours.size, _PIECE):
        excess = _excess(ours[start : start + _PIECE], theirs[start : start + _PIECE], atol, rtol)
        here = int(excess.argmax())
        if excess[here] > worst:
            worst, place = float(excess[here]), start + here
        if excess[here] > 1:
            count += int(np.count_nonzero(excess > 1))
    return {
        "excess": worst,
        "count": count,
        "size": int(ours.size),
        "at": [int(n) for n in np.unravel_index(place, seen.shape)] if seen.ndim else [],
        "seen": float(ours[place]),
        "wanted": float(theirs[place]),
        "allowed": atol + rtol * abs(float(theirs[place])),
    }


def _excess(seen, wanted, atol, rtol):
    # type: (Any, Any, float, float) -> Any
    with np.errstate(all="ignore"):
        excess = np.abs(seen - wanted) / (atol + rtol * np.abs(wanted))
    undefined = np.isnan(excess)
    if undefined.any():
        alike = (seen == wanted) | (np.isnan(seen) & np.isnan(wanted))
        excess[undefined] = np.where(alike[undefined], 0, np.inf)
    return excess


class Gaps(object):
    """For each layer, the worst gap of each kind that tracing/result.py lists."""

    def __init__(self, layers):
        # type: (int) -> None
        self.worst = [{} for _ in range(layers)]  # type: list[dict[str, Any]]

    def add(self, layer, kind, found, what, index):
        # type: (int, str, dict[str, Any], str, int) -> bool
        """False where the shapes differ, after which nothing can be compared."""
        known = self.worst[layer].get(kind)
        if not known or found["excess"] > known["excess"] or "shapes" in found:
            self.worst[layer][kind] = dict(found, what=what, index=index)
        return "shapes" not in found
