"""Layers that move, pick or sum elements."""

from math import prod
from typing import Any

import autograd.numpy as np

from ...shapes import Shape
from ..draws import Draw, Invalid
from .record import Array, Blob, Setup, define


def _with_side(shape: Shape, axis: int, side: int) -> Shape:
    axis %= len(shape)
    return (*shape[:axis], side, *shape[axis + 1 :])


def with_axis(draw: Draw, shape: Shape, default: int = 1, old_name: str = "axis") -> dict[str, Any]:
    """An axis that the shape has, which may be left to its default."""
    if default < len(shape) and not draw.maybe():
        return {}
    axis = draw.axis(len(shape))
    return {old_name if axis >= 0 and draw.maybe() else "axis": axis}


def _concats(draw: Draw, shape: Shape) -> Setup:
    settings = with_axis(draw, shape, old_name="concat_dim")
    axis = next(iter(settings.values()), 1)
    others = [_with_side(shape, axis, draw.between(1, 3)) for _ in range(draw.pick(1, 2, 3, 0))]
    return Setup(settings, [Blob(each) for each in others], recent=not others)


@define("Concat", "concat_param", _concats)
def concat(*xs: Array, axis: int = 1, concat_dim: int | None = None) -> Array:
    return np.concatenate(xs, (axis if concat_dim is None else concat_dim) % xs[0].ndim)


def _slices(draw: Draw, shape: Shape) -> Setup:
    settings = with_axis(draw, shape, old_name="slice_dim")
    side = shape[next(iter(settings.values()), 1)]
    points = [point for point in range(1, side) if draw.maybe()]
    if points:
        return Setup(settings | {"slice_point": points}, tops=len(points) + 1)
    tops = draw.pick(*(count for count in range(side, 0, -1) if side % count == 0))
    return Setup(settings, tops=tops, context={"tops": tops}, recent=tops == 1)


@define("Slice", "slice_param", _slices)
def slice_(x: Array, axis: int = 1, tops: int = 0, **given: Any) -> Array:
    return list(np.split(x, given.get("slice_point", tops), given.get("slice_dim", axis) % x.ndim))


def _splits(draw: Draw, shape: Shape) -> Setup:
    tops = draw.pick(2, 3, 4, 1)
    return Setup(tops=tops, context={"tops": tops})


define("Split", "", _splits)(lambda x, tops: [x] * tops)
define("Silence", "", lambda *_: Setup(tops=0))(lambda x: [])


def _flattens(draw: Draw, shape: Shape) -> Setup:
    settings = with_axis(draw, shape)
    if draw.maybe():
        settings["end_axis"] = draw.axis(len(shape), least=settings.get("axis", 1) % len(shape))
    return Setup(settings)


@define("Flatten", "flatten_param", _flattens, is_view=True)
def flatten(x: Array, axis: int = 1, end_axis: int = -1) -> Array:
    return np.reshape(x, (*x.shape[: axis % x.ndim], -1, *x.shape[end_axis % x.ndim + 1 :]))


def _reshapes(draw: Draw, shape: Shape) -> Setup:
    start = draw.between(0, len(shape))
    count = len(shape) - start - draw.between(0, len(shape) - start)
    settings: dict[str, Any] = {"axis": start - (len(shape) + 1) * draw.maybe(3)} if start else {}
    settings |= {"num_axes": count} if start + count < len(shape) or draw.maybe() else {}
    kept = [0] if count and draw.maybe() else []  # 0 copies a side, and -1 takes what is left
    left = prod(shape[start + len(kept) : start + count])
    side = draw.pick(*(side for side in range(1, left + 1) if left % side == 0))
    rest = draw.pick([-1], [side, -1], [-1, side], [side, left // side])
    return Setup(settings | {"shape": {"dim": kept + rest}})


@define("Reshape", "reshape_param", _reshapes, is_view=True)
def reshape(x: Array, shape: Any, axis: int = 0, num_axes: int = -1) -> Array:
    start = axis % (x.ndim + 1)
    sides = [side or x.shape[start + place] for place, side in enumerate(shape["dim"])]
    after = () if num_axes == -1 else x.shape[start + num_axes :]
    return np.reshape(x, (*x.shape[:start], *sides, *after))


def _tiles(draw: Draw, shape: Shape) -> Setup:
    return Setup(with_axis(draw, shape) | {"tiles": draw.pick(2, 1, 3)})


@define("Tile", "tile_param", _tiles, keeps_top=False)
def tile(x: Array, tiles: int, axis: int = 1) -> Array:
    return np.concatenate([x] * tiles, axis % x.ndim)


def _crops(draw: Draw, shape: Shape) -> Setup:
    settings = with_axis(draw, shape, default=2)
    start = settings.get("axis", 2) % len(shape)
    sides = [side - draw.between(0, side - 1) for side in shape]
    room = [side - kept for side, kept in zip(shape, sides, strict=True)][start:]
    offsets = draw.pick([], [draw.between(0, min(room))], [draw.between(0, most) for most in room])
    like = Blob(tuple(sides), graded=False)
    return Setup(settings | {"offset": offsets}, [like], recent=len(shape) < 2)


@define("Crop", "crop_param", _crops, keeps_top=False)
def crop(x: Array, like: Array, offset: list[int], axis: int = 2) -> Array:
    start = axis % x.ndim
    offsets = np.resize(offset or [0], x.ndim - start)
    windows = (slice(at, at + side) for at, side in zip(offsets, like.shape[start:], strict=True))
    return x[(slice(None),) * start + tuple(windows)]


def _reindexes(draw: Draw, shape: Shape) -> Setup:
    return Setup(inputs=[Blob((draw.between(1, 5),), "label", shape[0])])


define("BatchReindex", "", _reindexes)(lambda x, places: x[places.astype(int)])


def _filters(draw: Draw, shape: Shape) -> Setup:
    others = [Blob((shape[0], 2))] * draw.between(0, 1)
    selector = Blob((shape[0],), "label")
    return Setup(inputs=[*others, selector], tops=1 + len(others), context={"rows": shape[0]})


@define("Filter", "", _filters, plain_sum=True, composes=False)
def filter_(*blobs: Array, rows: int) -> Array:
    if not blobs[-1].any():
        raise Invalid
    return [x[np.flatnonzero(blobs[-1])] for x in blobs[:-1]]


def _reductions(draw: Draw, shape: Shape) -> Setup:
    settings = draw.some(operation=("ASUM", "SUMSQ", "MEAN", "SUM"), coeff=(-0.5, 2.0))
    return Setup(settings | with_axis(draw, shape, default=0))


@define("Reduction", "reduction_param", _reductions)
def reduction(x: Array, operation: str = "SUM", axis: int = 0, coeff: float = 1) -> Array:
    rows = np.reshape(x, (*x.shape[: axis % x.ndim], -1))
    terms = {"SUM": rows, "ASUM": np.abs(rows), "SUMSQ": rows**2, "MEAN": rows / rows.shape[-1]}
    return coeff * np.sum(terms[operation], -1)


def _argmaxes(draw: Draw, shape: Shape) -> Setup:
    settings = draw.some(out_max_val=(True, False))
    settings |= {"axis": draw.axis(len(shape))} if draw.maybe() else {}
    most = shape[settings["axis"]] if "axis" in settings else prod(shape[1:])
    return Setup(settings | draw.some(top_k=range(1, min(most, 3) + 1)), graded_tops=0)


@define("ArgMax", "argmax_param", _argmaxes, axes=(2, 4), ties=False, composes=False)
def argmax(x: Array, out_max_val: bool = False, top_k: int = 1, axis: int | None = None) -> Array:
    rows, along = (np.reshape(x, (len(x), 1, -1)), 2) if axis is None else (x, axis)
    places = np.take(np.argsort(-rows, along), range(top_k), along)
    values = np.take_along_axis(rows, places, along)
    if axis is not None:
        return values if out_max_val else places
    found = np.concatenate([places, values], 1) if out_max_val else places
    return np.reshape(found, found.shape + (1,) * (x.ndim - 3))
