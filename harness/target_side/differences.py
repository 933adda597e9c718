"""Holds a backward pass to finite differences of the forward one, element by element."""

from collections import namedtuple

import numpy as np

MYPY = False
if MYPY:
    from typing import Any, Iterator

RTOL = 2e-3  # of each slope
_STEPS = (1e-2, 2.7e-3, 7e-4, 1.9e-4)  # beside a kink or a jump, only a short one gives the slope
_ROUNDING = 2 * float(np.finfo(np.float32).eps)  # of an output
_FARTHEST = 1e5  # of the steps that can move an output with a mask or a loud channel added in


class Probe(namedtuple("Probe", "place computed slope allowed")):
    """A gradient at a flat index, or -1 for a move of many, beside the slope that was measured."""

    @property
    def wrong(self):
        # type: () -> bool
        return bool(np.isfinite(self.slope) and not abs(self.computed - self.slope) <= self.allowed)

    @property
    def compared(self):
        # type: () -> bool
        """Not where NaN, rounding or a kink would have hidden a wrong gradient."""
        return self.wrong or bool(4 * self.allowed <= abs(self.slope))


def joined(arrays):
    # type: (Any) -> Any
    return np.concatenate([np.ravel(array) for array in arrays]).astype(float)


def send_back(pulls, tops):
    # type: (Any, list[Any]) -> None
    """Makes joined values the tops' gradients."""
    for top, part in zip(tops, np.split(pulls, np.cumsum([top.count for top in tops]))):
        top.diff.flat = part


class Slopes(object):
    """Of one blob. The objective is the sum of the joined outputs, each times its pull.

    `forward(values)` gives the joined outputs, and `backward(pulls)` the gradient at `values`.
    """

    def __init__(self, values, pulls, forward, backward, unit=1.0, rtol=RTOL):
        # type: (Any, Any, Any, Any, float, float) -> None
        self.values, self.pulls, self.unit, self.rtol = np.array(values), pulls, unit, rtol
        self._forward, self._backward = forward, backward
        self.middle = forward(self.values)
        self.gradient = np.array(backward(pulls), float).ravel()
        self._sizes = np.abs(np.where(np.isfinite(self.middle), self.middle, 0))
        self._loudest = float(self._sizes.max())
        # What may vanish inside a layer, as in log(1 + exp(-20)), with no output to show for it.
        self._lost = 2 * _ROUNDING * min(self._loudest, 1) * np.abs(pulls).max()

    def probes(self, most):
        # type: (int) -> Iterator[Probe]
        return (self.at(int(place)) for place in self._places(most))

    def at(self, place, direction=1.0, rtol=None):
        # type: (Any, Any, float | None) -> Probe
        """`place` is a flat index, or a slice for a move of many elements in a direction."""
        single = isinstance(place, int)
        unit = max(self.unit, abs(float(self.values.flat[place])) / 100 if single else 0)
        steps = [step * unit for step in _STEPS]
        steps[2:] = [step * min(1, 500.0 / self.values.size) ** 0.5 for step in steps[2:]]
        computed = float(np.sum(self.gradient[place] * direction))
        with np.errstate(all="ignore"):
            probe = self._measured(place, direction, steps, computed, rtol or self.rtol)
            if not single:
                return probe
            if probe.wrong and abs(probe.computed - probe.slope) * steps[0] < 4 * self._lost:
                # Outputs that rounding has kept still may have a part in so small a gradient.
                still = self._moved(place, steps[0]) == self.middle
                computed = self._backward(self.pulls * ~still).flat[place]
                again = self._measured(place, 1.0, steps, float(computed), self.rtol)
                probe = again if probe.slope and not again.wrong else probe
            far = min(100 * _ROUNDING * self._loudest, _FARTHEST * unit)
            if far > 3 * steps[0] and not (probe.compared and probe.slope):
                (left, right, _), near = (self._sides(place, step) for step in (far * 3.7, far))
                allowed = self.rtol * abs(left) + near[2]
                if (
                    0 < 4 * allowed < abs(left)
                    and np.ptp([left, right, near[0], near[1]]) < allowed
                ):
                    return Probe(place, probe.computed, left, allowed)  # it is a straight line
        return probe

    def moves_in_steps(self):
        # type: () -> bool
        """Whether the outputs keep still until they jump, as a quantiser's do."""
        pattern = np.random.RandomState(0).uniform(0.5, 1, self.values.size) * self.unit
        tiny, small = (self._moved(slice(None), size * pattern) for size in (1e-4, 1e-2))
        with np.errstate(all="ignore"):
            jumps = (tiny == self.middle) & (abs(small - self.middle) > 1e-4 * self._sizes)
        return bool(np.count_nonzero(small != self.middle) <= 1.5 * np.count_nonzero(jumps))

    def _moved(self, place, shift):
        # type: (Any, Any) -> Any
        values = self.values.copy()
        values.flat[place] += shift
        outputs = self._forward(values)
        return outputs if outputs.shape == self.middle.shape else self.middle * np.nan

    def _sides(self, place, step, direction=1.0):
        # type: (Any, float, Any) -> tuple[float, float, float]
        """The left and right slopes, and their rounding. Outputs that keep still have no say."""
        low, high = (self._moved(place, sign * step * direction) for sign in (-1, 1))
        moved = ((low != self.middle) | (high != self.middle)) & (self.pulls != 0)
        moved = np.flatnonzero(moved | (moved.size == 1))
        middle, pulls = self.middle[moved], self.pulls[moved] / step
        noise = _ROUNDING * np.dot(self._sizes[moved], np.abs(pulls))
        return np.dot(middle - low[moved], pulls), np.dot(high[moved] - middle, pulls), noise

    def _measured(self, place, direction, steps, computed, rtol):
        # type: (Any, Any, list[float], float, float) -> Probe
        """The nearest slope counts: beside a kink, only the left or the right one is true."""
        lost, index = self._lost / steps[0], place if isinstance(place, int) else -1
        nearest, doubts, sides = Probe(index, computed, np.nan, np.inf), [], []  # type: Any, Any, Any
        for step in steps:
            sides.append(self._sides(place, step, direction))
            (left, right, _), noise = sides[-1], np.nan_to_num(sides[0][2])
            central = (left + right) / 2
            for slope in filter(np.isfinite, (central, left, right)):
                if not abs(slope - computed) >= abs(nearest.slope - computed):
                    unseen = lost if computed and not slope else 0
                    nearest = Probe(index, computed, slope, rtol * abs(slope) + noise + unseen)
            if np.isfinite(nearest.slope) and not nearest.wrong:
                return Probe(*nearest)
            noise = max(noise * steps[0] / step, sides[-1][2])
            if len(sides) > 1:
                drift = abs(sum(sides[-2][:2]) - 2 * central)
                settles = drift <= abs(central) / 2 + 4 * (noise + lost)  # as at no pole
                spread = drift + abs(left - right) / 2
                doubt = spread + noise * (len(sides) > 2) + lost * (not central)
                doubts.append((doubt if settles else np.inf, central))
                # A shorter step adds only rounding. One that moves nothing would agree with 0.
                size = max(abs(sum(sides[0][:2])) / 2, abs(computed))
                if spread <= noise or 4 * noise > size:
                    break
        doubt, steadiest = min(doubts)
        straight = doubt < abs(steadiest) / 2000  # then little can have vanished inside the layer
        allowed = nearest.allowed + doubt + min(lost, abs(nearest.slope) / (30 if straight else 3))
        wrong = Probe(index, computed, nearest.slope, allowed).wrong and np.isfinite(steadiest)
        return Probe(index, computed, steadiest if wrong else nearest.slope, allowed)

    def _places(self, most):
        # type: (int) -> list[Any]
        """Some at random, some of every size of value, and one in every channel."""
        values, order = self.values.ravel(), np.random.RandomState(0).permutation(self.values.size)
        if values.size <= most:
            return list(order)
        live = self.gradient != 0
        places = self._missing(order[~live[order]]) + list(order[: most // 2])
        for among, count in ((order, most // 4), (order[live[order]], most // 4)):
            among = among[values[among].argsort(kind="mergesort")]
            if len(among):
                rising = values[among]
                by_value = rising.searchsorted(np.linspace(rising[0], rising[-1], count))
                by_rank = (np.arange(count) + 0.5) * len(among) // max(count, 1)
                places += list(among.take(np.append(by_value, by_rank).astype(int), mode="clip"))
        order = np.concatenate([places, order]).astype(int)
        order = np.append(order[live[order]], order[~live[order]])
        for axis, indices in enumerate(np.unravel_index(order, self.values.shape)):
            if axis < 2 or self.values.shape[axis] <= 16:
                places += list(order[np.unique(indices, return_index=True)[1]])
        return sorted(set(places), key=places.index)

    def _missing(self, idle):
        # type: (Any) -> list[Any]
        """One of the elements with no gradient that moves the outputs, wherever it hides."""

        def matter(places):
            # type: (Any) -> bool
            shifts = np.random.RandomState(0).uniform(1e-3, 2e-3, len(places)) * self.unit
            return bool(self.pulls[self._moved(places, shifts) != self.middle].any())

        if not (len(idle) and matter(idle)):
            return []
        while len(idle) > 1:
            first, second = np.array_split(idle, 2)
            idle = first if matter(first) else second
        return list(idle)


class LoneLayer(object):
    """One layer, run alone on the bottoms that it has now."""

    def __init__(self, net, place):
        # type: (Any, int) -> None
        self._net, self._place = net, place
        self.bottoms = [net._blobs[number] for number in net._bottom_ids(place)]
        self.tops = [net._blobs[number] for number in net._top_ids(place)]
        self.weights = list(net.layers[place].blobs)
        self.given = [np.array(bottom.data) for bottom in self.bottoms]

    def forward(self, blob=None, values=None):
        # type: (Any, Any) -> Any
        for bottom, given in zip(self.bottoms, self.given):
            bottom.data[...] = given  # it may work in place
        if blob is not None:
            blob.data[...] = values
        self._net._forward(self._place, self._place)
        return joined(top.data for top in self.tops)

    def slopes(self, blob, values, pulls, unit=1.0, rtol=RTOL):
        # type: (Any, Any, Any, float, float) -> Slopes
        inputs = self.bottoms + self.weights

        def backward(pulls):
            # type: (Any) -> Any
            self.forward(blob, values)
            for each in inputs:
                each.diff[...] = 0
            send_back(pulls, self.tops)
            self._net._backward(self._place, self._place)
            # A blob that is given twice moves twice.
            return sum(
                each.diff for each in inputs if each.data.ctypes.data == blob.data.ctypes.data
            )

        return Slopes(values, pulls, lambda moved: self.forward(blob, moved), backward, unit, rtol)
