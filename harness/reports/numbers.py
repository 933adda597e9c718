"""Digests of arrays: a few numbers for each sample and channel, small enough to commit."""

import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_FLOOR = 1e-6  # all that is left of a sum that should be 0
_KNEE = 8  # larger values count by their logarithm, so that a mask does not drown its channel
_MOST_SLICES = 4096  # of one axis. Further ones are added to these.
_LEVELS = 7
_LEVEL_ROUNDING = 4e-6  # of the highest level, in any other

# The size, the norm and two projections, which is all that the oldest files hold. Then the count of
# NaNs, and a norm and a projection for each index of the first two axes that are longer than 1.
# Last, where those mix several values, the levels: the mean size in each part of the sorted values.
# They show a small value beside large ones in any layout, and make the length even.
Digest = list[float | None]


def digest(values: "ArrayLike") -> Digest:
    """What is not finite becomes None."""
    import numpy as np

    array = np.atleast_1d(np.asarray(values, float).squeeze())
    flat = array.ravel()
    # A cosine and sine of one angle are never both small, so no element can move unseen.
    angles = np.arange(1, flat.size + 1, dtype=float) ** 2 * 0.7548776662
    cosines = np.cos(angles)
    with np.errstate(all="ignore"):
        figures = [np.linalg.norm(flat), flat @ cosines, flat @ np.sin(angles)]
    figures.append(np.isnan(flat).sum())
    finite = np.nan_to_num(flat, posinf=1e40, neginf=-1e40)
    tamed = _KNEE * np.arcsinh(finite / _KNEE)
    squares, shares = np.minimum(tamed**2, _KNEE**2), tamed * (cosines + np.sign(cosines)) / 2
    for indices in np.unravel_index(np.arange(flat.size), array.shape)[:2] if flat.size > 1 else ():
        norms, sums = (np.bincount(indices % _MOST_SLICES, each) for each in (squares, shares))
        figures += np.column_stack([norms**0.5, sums]).ravel().tolist()
    if flat.size >= _LEVELS and (array.ndim > 1 or flat.size > _MOST_SLICES):
        sizes = np.sort(np.abs(finite))
        figures += [part.mean() for part in np.array_split(sizes, _LEVELS)]
    return [flat.size, *(float(f"{x:.7g}") if math.isfinite(x) else None for x in figures)]


def is_digest(figures: Digest) -> bool:
    return len(figures) == 4 or len(figures) >= (5 if len(figures) % 2 else 5 + _LEVELS)


def holds_nan(digest: Digest) -> bool:
    return any(digest[4:5])


def movement(old: Digest, new: Digest) -> str | None:
    """How the numbers moved, or None if no more than rounding may explain."""
    import numpy as np

    if old[0] != new[0]:
        return f"has {new[0]} values, was {old[0]}"
    if (None in old[:4]) != (None in new[:4]) or len({*old[4:5], *new[4:5]}) > 1:
        return "changed between finite and not"
    before, after = np.array(old, float), np.array(new, float)
    if None not in old[:4] and (how := _moved(before[None, 1:4], after[None, 1:4], "its", 0)):
        return how
    (old_slices, old_levels), (slices, levels) = _parts(before), _parts(after)
    if not (old_slices.size and slices.size):  # an older file
        return None
    if old_slices.shape != slices.shape:
        return "has another shape"
    how = _moved(old_slices, slices, "one channel's", None)
    return how or (_levels_moved(old_levels, levels) if old_levels.size and levels.size else None)


def _parts(figures: Any) -> tuple[Any, Any]:
    end = len(figures) - (0 if len(figures) % 2 or len(figures) == 4 else _LEVELS)
    return figures[5:end].reshape(-1, 2), figures[end:]


def _levels_moved(before: Any, after: Any) -> str | None:
    from ..target_side.closeness import compare

    found = compare(after, before, atol=_LEVEL_ROUNDING * before[-1] + _FLOOR)
    if found["excess"] <= 1:
        return None
    return f"moved in its values of about {found['wanted']:.7g}, to {found['seen']:.7g}"


def _moved(before: Any, after: Any, whose: str, atol: float | None) -> str | None:
    """Each row starts with a norm, which is the size of the terms of all its figures."""
    from ..target_side.closeness import ROUNDING, RTOL, compare

    terms = (RTOL * before[:, :1] + _FLOOR) / ROUNDING
    found = compare(after, before, RTOL if atol is None else 0, atol, terms)
    if found["excess"] <= 1:
        return None
    norm, gap = before[found["at"][0], 0], abs(found["seen"] - found["wanted"])
    return f"moved by {gap / norm:.2g} of {whose} norm" if norm else "is no longer zero"
