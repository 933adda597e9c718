"""When two arrays agree. It needs only numpy, so the controller and reproducers use it too."""

import numpy as np

MYPY = False
if MYPY:
    from typing import Any, Iterator

RTOL = 1e-4  # float32 sums in another order differ by 1e-7 to 1e-6, and by FFT or Winograd 1e-5
ROUNDING = 1e-6  # of the terms of a sum: a few times float32's resolution
_TINY = 1e-37  # below it, devices differ in whether they flush to zero
_PIECE = 1 << 16  # values at a time, which stay in the cache
_APART = 1000  # a value this many times the next smaller one is of another kind, such as a mask
_LUCK = 32  # how far one sum's rounding may exceed all that was seen in a sample of the others
_SAMPLE, _FEWEST = 128, 8  # values that tell a channel's size


def compare(seen, wanted, rtol=RTOL, atol=None, terms=0.0):
    # type: (Any, Any, float, Any, Any) -> dict[str, Any]
    """Holds each element to |seen - wanted| <= rtol * |wanted| + atol + ROUNDING * terms.

    `terms` is the size of what was summed to make each element, or a function that gives it. Both
    it and `atol` broadcast. With no `atol`, rounding is measured on the arrays themselves.

    They agree if `excess`, the worst element's error over what it is allowed, is at most 1. Equal
    infinities agree. NaN never does: `nan` says how many of the `count` are NaN on both sides.
    """
    seen, wanted = np.asarray(seen), np.asarray(wanted)
    if seen.shape != wanted.shape:
        return {"excess": float("inf"), "shapes": [seen.shape, wanted.shape]}
    if np.array_equal(seen, wanted):
        return {"excess": 0.0}
    axes, shape = seen.ndim, (seen.shape + (1, 1))[: max(seen.ndim, 2)]
    given = (atol if atol is not None else 0.0) + ROUNDING * np.asarray(
        terms() if callable(terms) else terms
    )
    given = np.broadcast_arrays(np.asarray(given + _TINY, _precision(seen, wanted)), wanted)[0]
    seen, wanted, given = seen.reshape(shape), wanted.reshape(shape), given.reshape(shape)
    found = {"excess": -1.0, "count": 0, "nan": 0, "size": int(seen.size)}  # type: dict[str, Any]
    with np.errstate(all="ignore"):
        floors = _Floors(seen, wanted, min(rtol, RTOL)) if atol is None else None
        for piece, errors, sizes in _pieces(seen, wanted):
            allowed = rtol * sizes + given[piece] + (floors.of(piece, sizes) if floors else 0)
            excess = errors / allowed
            if not excess.max() <= 1:
                undefined = np.isnan(excess)
                excess[undefined] = np.where((seen[piece] == wanted[piece])[undefined], 0, np.inf)
                found["count"] += int(np.count_nonzero(excess > 1))
                found["nan"] += int(np.count_nonzero(np.isnan(seen[piece]) & np.isnan(sizes)))
            here = np.unravel_index(excess.argmax(), excess.shape)
            if excess[here] > found["excess"]:
                at = (here[0] + piece[0].start, here[1] + piece[1].start) + here[2:]
                found.update(excess=float(excess[here]), allowed=float(allowed[here]))
                found.update(seen=float(seen[at]), wanted=float(wanted[at]))
                found["at"] = [int(index) for index in at[:axes]]
    return found


def mismatch(seen, wanted, rtol=RTOL, atol=None, terms=0.0):
    # type: (Any, Any, float, Any, Any) -> str | None
    """As `compare`, in words: None if they agree, or else where they are furthest apart."""
    found = compare(seen, wanted, rtol, atol, terms)
    if "shapes" in found:
        return "shape %s, expected %s" % tuple(found["shapes"])
    if found["excess"] <= 1:
        return None
    where = " at %(at)s (%(count)d of %(size)d elements differ)" if found["size"] > 1 else ""
    return ("%(seen).7g, expected %(wanted).7g" + where) % found


def _precision(seen, wanted):
    # type: (Any, Any) -> Any
    return np.result_type(seen.dtype, wanted.dtype, np.float32)


def _pieces(seen, wanted):
    # type: (Any, Any) -> Iterator[tuple[tuple[slice, slice], Any, Any]]
    """Blocks of samples and channels, each with its errors and the sizes of what is wanted."""
    samples, channels = wanted.shape[:2]
    width = max(_PIECE * samples * channels // wanted.size, 1)
    height = max(width // channels, 1)
    for top in range(0, samples, height):
        for left in range(0, channels, width):
            piece = slice(top, top + height), slice(left, left + width)
            right = np.asarray(wanted[piece], _precision(seen, wanted))
            yield piece, np.abs(seen[piece] - right), np.abs(right)


class _Floors(object):
    """How much rounding may be left in an element whose terms cancel, where nobody knows them.

    No more than a share of what is usual in its sample and channel, and little more than is seen
    in the elements that agree. Values far above it have no say in either.
    """

    def __init__(self, seen, wanted, share):
        # type: (Any, Any, float) -> None
        kept = []
        for _, errors, sizes in _pieces(seen, wanted):
            agree = errors <= share * sizes
            for among in (agree & (errors > 0), ~agree):
                places = np.flatnonzero(among)
                places = places[:: len(places) // 1024 + 1]
                kept.append([sizes.take(places), errors.take(places) * agree.take(places)])
        sizes, errors = np.hstack(kept)
        errors[~np.isfinite(errors)] = 0
        # Values up to 1 are of one kind: a sum that should be 0 is far below all the others.
        ladder = np.unique(np.append(sizes[(sizes > 1) & np.isfinite(sizes)], 1).astype(float))
        self._kinds = []
        for top in ladder[np.append(ladder[1:] > _APART * ladder[:-1], True)]:
            usual = _usual(wanted.reshape(1, 1, -1), top * _APART, 16 * _SAMPLE, 1)[0]
            by_sample, by_channel = (
                _usual(each, top * _APART, _SAMPLE, _FEWEST, usual) / max(usual, _TINY)
                for each in (wanted, wanted.swapaxes(0, 1))
            )
            least = min(share, ROUNDING) * min(usual, 1)
            most = max(_LUCK * np.append(errors[sizes <= top], 0).max(), least)
            self._kinds.append((top, share * usual * by_sample, by_channel, least, most))

    def of(self, piece, sizes):
        # type: (tuple[slice, slice], Any) -> Any
        floors = None
        for top, by_sample, by_channel, least, most in reversed(self._kinds):
            table = np.outer(by_sample[piece[0]], by_channel[piece[1]]).clip(least, most)
            table = table.astype(sizes.dtype).reshape(table.shape + (1,) * (sizes.ndim - 2))
            floors = table if floors is None else np.where(sizes <= top, table, floors)
        return floors


def _usual(array, ceiling, most, fewest, otherwise=0.0):
    # type: (Any, float, int, int, float) -> Any
    """For each index of the first axis, the upper quartile of the sizes from above 0 to ceiling."""
    count = array.size // len(array)
    if count < fewest:
        return np.zeros(len(array)) + otherwise
    places = np.arange(min(count, most)) * (1 if count <= most else 1000003) % count
    sizes = np.abs(array[(slice(None),) + np.unravel_index(places, array.shape[1:])].astype(float))
    sizes[~(sizes <= ceiling)] = 0
    sizes.sort(axis=1)
    counts = (sizes > 0).sum(axis=1)
    quartiles = sizes[np.arange(len(sizes)), -1 - (counts + 2) // 4]
    return np.where(counts >= fewest, quartiles, otherwise)
