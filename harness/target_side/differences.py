"""Finite differences. `source` is a function that gives a seeded net (see exercise.py)."""

import numpy as np

MYPY = False
if MYPY:
    from typing import Any

    from .seeding import generator
else:
    from seeding import generator

_STEP = 1e-2
_ROUNDING = 2 * float(np.finfo(np.float32).eps)


def _moved(source, name, place, shift):
    # type: (Any, str, Any, Any) -> Any
    """Each output's part in the objective, with some elements of a blob moved."""
    net = source()
    blob = net.blobs[name]
    original = blob.data.flat[place]
    blob.data.flat[place] = original + shift
    outputs = net.step()
    blob.data.flat[place] = original
    parts = [np.ravel(net.share(n, out.shape) * out) for n, out in sorted(outputs.items())]
    return np.concatenate(parts)


def _places(gradient, most):
    # type: (Any, int) -> Any
    """Some at random, and some more where a sparse gradient is not zero."""
    order = generator("places").permutation(gradient.size)
    return np.union1d(order[:most], order[gradient.ravel()[order] != 0][: most // 2])


def slopes(source, name, gradient, most, tolerance):
    # type: (Any, str, Any, int, float) -> Any
    """A row for each place: the place, the slope, and how far rounding may have moved that.

    Beside a kink, such as ReLU's, only one of the central, left and right differences is the
    slope, and beside a jump only a short step is. So the nearest to the gradient counts.
    """
    middle, rows = _moved(source, name, 0, 0), []
    allowed = tolerance * np.abs(gradient).max()
    inside_spacing = min(_STEP / 10, 0.5 / gradient.size)
    for place in _places(gradient, most):
        computed, found, noise = gradient.flat[place], [], 0.0  # type: (float, list[float], float)
        for step in (_STEP, min(_STEP, 0.5 / gradient.size), inside_spacing, _STEP / 3):
            low, high = (_moved(source, name, place, shift) for shift in (-step, step))
            left, right = (middle.sum() - low.sum()) / step, (high.sum() - middle.sum()) / step
            if not found and low.shape == high.shape:
                noise = _ROUNDING * np.nansum(np.abs(high[high != low])) / step
            found += [slope for slope in ((left + right) / 2, left, right) if np.isfinite(slope)]
            if any(abs(slope - computed) <= allowed + noise for slope in found):
                break
        gaps = np.abs(np.array(found) - computed)
        rows.append([place, found[int(np.argmin(gaps))] if found else np.nan, noise])
    return np.array(rows, float).reshape(-1, 3)


def _responses(source, name, sizes):
    # type: (Any, str, list[float]) -> list[Any]
    """The outputs as they are, and with the whole blob moved by about each size."""
    pattern = generator("pattern").uniform(0.5, 1, source().blobs[name].count)
    return [_moved(source, name, slice(None), size * pattern) for size in [0.0] + sizes]


def is_flat(source, name):
    # type: (Any, str) -> bool
    """Whether the outputs move only in jumps, as a quantiser's do."""
    still, tiny, small = _responses(source, name, [1e-4, 3e-3])
    moved = tiny if still.size > 1 else small  # a lone float may round a tiny change away
    if moved.shape != still.shape or not still.any():
        return False
    return bool(np.mean((moved == still)[still != 0]) >= 0.9)


def is_smooth(source, name):
    # type: (Any, str) -> bool
    """Whether twice the change to an input gives twice the effect, as no label's does."""
    still, once, twice = _responses(source, name, [0.01, 0.02])
    if not still.shape == once.shape == twice.shape:
        return False
    first, second = np.abs(once - still).sum(), np.abs(twice - still).sum()
    return bool(first > 0 and 1.5 * first < second < 4.5 * first)
