"""Measures one layer's slopes, by its backward pass and by finite differences of its forward."""

import time

import numpy as np

MYPY = False
if MYPY:
    from typing import Any, Iterator

_DIRECTIONS = 2
_ELEMENTS = 16  # over all values, and as many again over those that have a gradient
_COARSE, _FINE = 1e-2, 2.7e-3  # of the values' size; two, so that a kink or rounding shows itself
_REACH = 4.0  # where activations bend. A net that has just been filled may stay far from it.
_ROUNDING = 4 * float(np.finfo(np.float32).eps)
_SECONDS = 2.0  # for one blob in one range, so that a slow layer gets fewer elements


def check_layer(replay, layer):
    # type: (Any, dict[str, Any]) -> dict[str, Any]
    """The probes of each bottom and weight blob that got a gradient, or why there are none."""
    net, place = replay.net, replay.places[layer["layer"]]
    if not hasattr(net, "_bottom_ids"):
        return {"obstacle": "old pycaffe"}
    tried = _Layer(net, place)
    if tried.change(tried.outputs(), tried.outputs()) != (0, 0):
        return {"obstacle": "random"}
    blobs = [(tried.bottoms[n], {"bottom": n}, n in layer["unbounded"]) for n in layer["bottoms"]]
    blobs += [(tried.weights[n], {"weights": n}, False) for n in layer["weights"]]
    measured = []
    for blob, which, unbounded in blobs:
        original = np.array(blob.data)
        ranges, largest = [original], float(np.abs(original).max())
        if unbounded and largest and not _REACH / 2 < largest < _REACH * 2:
            ranges.append(original * np.float32(_REACH / largest))
        probes = [list(tried.probes(blob, values)) for values in ranges]
        blob.data[...] = original
        identity = any(np.array_equal(top, original) for top in tried.outputs())
        measured.append(dict(which, ranges=probes, identity=identity))
    return {"blobs": measured}


class _Layer(object):
    """Its objective is its tops, weighted by the gradients that the net sent to them."""

    def __init__(self, net, place):
        # type: (Any, int) -> None
        self.net, self.place = net, place
        self.bottoms = [net._blobs[number] for number in net._bottom_ids(place)]
        self.tops = [net._blobs[number] for number in net._top_ids(place)]
        self.weights = list(net.layers[place].blobs)
        self.pulls = [np.array(top.diff, float) for top in self.tops]

    def outputs(self):
        # type: () -> list[Any]
        self.net._forward(self.place, self.place)
        return [np.array(top.data) for top in self.tops]

    def fits(self, outputs):
        # type: (list[Any]) -> bool
        return all(top.shape == pull.shape for top, pull in zip(outputs, self.pulls))

    def change(self, before, after):
        # type: (list[Any], list[Any]) -> tuple[float, float]
        """That of the objective, and how much of it may be rounding."""
        if not (self.fits(before) and self.fits(after)):
            return float("nan"), 0.0
        total = noise = 0.0
        for old, new, pull in zip(before, after, self.pulls):
            moved = old != new
            total += float(((new[moved].astype(float) - old[moved]) * pull[moved]).sum())
            noise += _ROUNDING * float(np.abs(new[moved] * pull[moved]).sum())
        return total, noise

    def gradient(self, blob):
        # type: (Any) -> Any
        inputs = self.bottoms + self.weights
        for each in inputs:
            each.diff[...] = 0
        for top, pull in zip(self.tops, self.pulls):
            top.diff[...] = pull
        self.net._backward(self.place, self.place)
        # A blob that is given twice moves twice.
        twins = [each for each in inputs if each.data.ctypes.data == blob.data.ctypes.data]
        return sum(np.array(each.diff, float).ravel() for each in twins)

    def probes(self, blob, values):
        # type: (Any, Any) -> Iterator[dict[str, Any]]
        blob.data[...] = values
        middle = self.outputs()
        if not self.fits(middle):
            return
        gradient, flat = self.gradient(blob), values.ravel()
        if not gradient.any():
            return
        size, deadline = float(np.abs(flat).mean()) or 1.0, time.time() + _SECONDS
        for place, direction in _moves(flat, gradient):
            single = not isinstance(place, slice)
            unit = max(size, abs(float(flat[place])) / 10) if single else size
            slopes, noise = [], 0.0
            for step in (-_COARSE * unit, _COARSE * unit, -_FINE * unit, _FINE * unit):
                blob.data[...] = values
                blob.data.flat[place] = flat[place] + step * direction
                change, rounding = self.change(middle, self.outputs())
                slopes.append(change / step)
                noise = max(noise, rounding / abs(step))
            yield {
                "value": float(flat[place]) if single else None,
                "backward": float(np.sum(gradient[place] * direction)),
                "coarse": (slopes[0] + slopes[1]) / 2,
                "left": slopes[2],
                "right": slopes[3],
                "noise": noise,
            }
            if single and time.time() > deadline:
                return


def _moves(values, gradient):
    # type: (Any, Any) -> Iterator[tuple[Any, Any]]
    """The whole blob, whose slope stands out where one element's is lost in rounding. Then single
    elements, from the least value to the greatest."""
    generator = np.random.RandomState(0)
    for _ in range(_DIRECTIONS):
        yield slice(None), np.sign(gradient) * 0.5 + generator.uniform(-1, 1, gradient.shape)
    places = set()  # type: set[int]
    for among in (np.arange(values.size), np.flatnonzero(gradient)):
        distinct, firsts = np.unique(values[among], return_index=True)
        by_rank = np.linspace(0, len(distinct) - 1, _ELEMENTS // 2).astype(int)
        by_value = distinct.searchsorted(np.linspace(distinct[0], distinct[-1], _ELEMENTS // 2))
        places.update(among[firsts[np.union1d(by_rank, by_value).clip(0, len(distinct) - 1)]])
    for place in generator.permutation(sorted(places)):
        yield int(place), 1.0
