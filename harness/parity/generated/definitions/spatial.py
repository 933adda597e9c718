"""Layers that slide a window."""

from collections.abc import Sequence
from functools import reduce
from math import ceil, prod
from typing import Any

import autograd.numpy as np
from autograd.tracer import getval

from ...shapes import Shape
from ..draws import Draw, Invalid
from .record import Array, Setup, define, weight

_NAMES = {"kernel_size": "kernel", "stride": "stride", "pad": "pad"}  # and the stem of its _h, _w
_DEFAULTS = {"kernel_size": 0, "stride": 1, "pad": 0, "dilation": 1}


def _per_axis(settings: dict[str, Any], name: str, axes: int) -> list[int]:
    """A setting is given once for all axes, once for each, or as height and width."""
    if (stem := _NAMES.get(name)) and f"{stem}_h" in settings:
        return [settings[f"{stem}_h"], settings[f"{stem}_w"]]
    return [int(each) for each in np.resize(settings.get(name, _DEFAULTS[name]), axes)]


def _geometry(settings: dict[str, Any], axes: int) -> list[tuple[int, ...]]:
    """Each axis's kernel, stride, pad and dilation."""
    return list(zip(*(_per_axis(settings, name, axes) for name in _DEFAULTS), strict=True))


def _draw_geometry(draw: Draw, axes: int, lists: bool, **ranges: tuple[int, int]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name, bounds in ranges.items():
        forms = ["once", *["each"] * lists, *["sides"] * (axes == 2 and name in _NAMES)]
        form = draw.pick(*([] if name == "kernel_size" else ["default"]), *forms)
        values = [draw.between(*bounds) for _ in range(axes)]
        if form == "sides":
            settings |= {f"{_NAMES[name]}_h": values[0], f"{_NAMES[name]}_w": values[1]}
        elif form != "default":
            settings[name] = values if form == "each" else values[0]
    return settings


def _windows(sides: Sequence[int], outputs: Sequence[int], geometry: Sequence[Shape]) -> Array:
    """A 1 at [output, place in the kernel, input], each flattened. Padding has no input."""
    if min(outputs) < 1:
        raise Invalid
    each = []
    for side, count, (kernel, stride, pad, dilation) in zip(sides, outputs, geometry, strict=True):
        read = np.arange(count)[:, None] * stride + np.arange(kernel) * dilation - pad
        each.append(1.0 * (read[:, :, None] == np.arange(side)))
    return reduce(np.kron, each)


def _convolved(sides: Sequence[int], geometry: Sequence[Shape]) -> list[int]:
    pairs = zip(sides, geometry, strict=True)
    return [(side + 2 * p - (k - 1) * d - 1) // s + 1 for side, (k, s, p, d) in pairs]


def _patches(draw: Draw, shape: Shape) -> tuple[dict[str, Any], int, list[int]]:
    """The settings, the channels' axis, and the kernel."""
    axis = draw.pick(1, 1, 1, len(shape) - 3, len(shape) - 2) if len(shape) > 3 else 1
    axes = len(shape) - axis - 1
    ranges = dict(kernel_size=(1, 3), stride=(1, 3), pad=(0, 2), dilation=(1, 2))
    settings = _draw_geometry(draw, axes, lists=True, **ranges)
    settings |= {"axis": axis - len(shape) * draw.maybe()} if axis != 1 else {}
    settings |= draw.some(force_nd_im2col=(True,)) if draw.maybe() else {}
    return settings, axis, _per_axis(settings, "kernel_size", axes)


def _convolutions(draw: Draw, shape: Shape, transposed: bool = False) -> Setup:
    settings, axis, kernel = _patches(draw, shape)
    groups = draw.pick(*(count for count in range(1, shape[axis] + 1) if shape[axis] % count == 0))
    outputs = groups * draw.between(1, 2)
    settings |= {"num_output": outputs} | ({"group": groups} if groups > 1 else {})
    settings |= draw.some(bias_term=(False, True))
    first, second = (shape[axis], outputs) if transposed else (outputs, shape[axis])
    bias = [weight(outputs)] * settings.get("bias_term", True)
    weights = [weight(first, second // groups, *kernel), *bias]
    return Setup(settings, weights=weights, recent=len(shape) != 4)


def _with_bias(y: Array, bias: Sequence[Array], lead: Shape, sides: Sequence[int]) -> Array:
    y = np.reshape(y, (*lead, -1, *sides))
    return y + np.reshape(bias[0], (-1,) + (1,) * len(sides)) if bias else y


@define("Convolution", "convolution_param", _convolutions, axes=(3, 5), keeps_top=False)
def convolution(x: Array, w: Array, *bias: Array, axis: int = 1, group: int = 1, **s: Any) -> Array:
    lead, sides = x.shape[:axis], x.shape[axis:][1:]
    outputs = _convolved(sides, geometry := _geometry(s, len(sides)))
    maps = np.reshape(x, (prod(lead), group, -1, prod(sides)))
    patches = np.tensordot(maps, _windows(sides, outputs, geometry), (3, 2))
    filters = np.reshape(w, (group, len(w) // group, w.shape[1], -1))
    return _with_bias(np.einsum("ngcok,gfck->ngfo", patches, filters), bias, lead, outputs)


def _deconvolutions(draw: Draw, shape: Shape) -> Setup:
    return _convolutions(draw, shape, transposed=True)


@define("Deconvolution", "convolution_param", _deconvolutions, axes=(3, 5), keeps_top=False)
def deconvolution(x: Array, w: Array, *bias: Array, axis: int = 1, group: int = 1, **s: Any) -> Any:
    lead, sides = x.shape[:axis], x.shape[axis:][1:]
    pairs = list(zip(sides, geometry := _geometry(s, len(sides)), strict=True))
    outputs = [(side - 1) * stride + (k - 1) * d + 1 - 2 * p for side, (k, stride, p, d) in pairs]
    if min(outputs) < 1 or prod(outputs) > 400:
        raise Invalid
    maps = np.reshape(x, (prod(lead), group, -1, prod(sides)))
    filters = np.reshape(w, (group, len(w) // group, w.shape[1], -1))
    spread = np.einsum("ngci,gcfk->ngfik", maps, filters)
    y = np.tensordot(spread, _windows(outputs, sides, geometry), 2)
    return _with_bias(y, bias, lead, outputs)


def _columns(draw: Draw, shape: Shape) -> Setup:
    return Setup(_patches(draw, shape)[0], recent=len(shape) != 4)


@define("Im2col", "convolution_param", _columns, axes=(3, 5))
def im2col(x: Array, axis: int = 1, **settings: Any) -> Array:
    lead, sides = x.shape[:axis], x.shape[axis:][1:]
    outputs = _convolved(sides, geometry := _geometry(settings, len(sides)))
    maps = np.reshape(x, (-1, prod(sides)))
    columns = np.einsum("ci,oki->cko", maps, _windows(sides, outputs, geometry))
    return np.reshape(columns, (*lead, -1, *outputs))


def _poolings(draw: Draw, shape: Shape) -> Setup:
    settings: dict[str, Any] = {"global_pooling": True}
    if not draw.maybe(6):
        ranges = dict(kernel_size=(1, 3), stride=(1, 3), pad=(0, 1))
        settings = _draw_geometry(draw, 2, lists=False, **ranges)
        settings |= draw.some(round_mode=("FLOOR", "CEIL")) if draw.maybe() else {}
    settings |= draw.some(pool=("AVE", "AVE", "MAX"))
    masks = settings.get("pool", "MAX") == "MAX" and draw.maybe(3)
    return Setup(settings, tops=1 + masks, graded_tops=1, context={"with_mask": masks})


@define("Pooling", "pooling_param", _poolings, axes=(4, 4))
def pooling(x: Array, pool: str = "MAX", with_mask: bool = False, **settings: Any) -> Array:
    sides = x.shape[2:]
    geometry = _geometry({"kernel_size": sides} if "global_pooling" in settings else settings, 2)
    outputs, areas = [], []
    for side, (kernel, stride, pad, _) in zip(sides, geometry, strict=True):
        if pad >= kernel or kernel > side + 2 * pad:
            raise Invalid
        overhang = 0 if settings.get("round_mode") == "FLOOR" else stride - 1
        starts = np.arange(-pad, side + pad - kernel + overhang + 1, stride)
        starts = starts[starts < side]  # every window holds some of the picture
        outputs.append(len(starts))
        areas.append(np.minimum(starts + kernel, side + pad) - starts)  # padding counts
    inside = _windows(sides, outputs, geometry).sum(1)
    maps, shape = np.reshape(x, (-1, prod(sides))), (*x.shape[:2], *outputs)
    if pool == "AVE":
        return np.reshape(np.dot(maps, inside.T), shape) / np.outer(*areas)
    best = np.where(inside > 0, getval(maps)[:, None], -np.inf).argmax(2)
    maxima = np.reshape(maps[np.arange(len(best))[:, None], best], shape)
    return [maxima, best.reshape(shape)] if with_mask else maxima


def _pyramids(draw: Draw, shape: Shape) -> Setup:
    height = draw.pick(2, 1, 3)
    return Setup({"pyramid_height": height} | draw.some(pool=("AVE", "MAX")), recent=height == 1)


@define("SPP", "spp_param", _pyramids, axes=(4, 4))
def spp(x: Array, pyramid_height: int, pool: str = "MAX") -> Array:
    levels = []
    for bins in (2**level for level in range(pyramid_height)):
        kernel = [ceil(side / bins) for side in x.shape[2:]]
        pad = [(k * bins - side + 1) // 2 for k, side in zip(kernel, x.shape[2:], strict=True)]
        levels.append(pooling(x, pool, kernel_size=kernel, stride=kernel, pad=pad))
    flat = [np.reshape(level, (len(x), -1)) for level in levels]
    return np.concatenate(flat, 1) if pyramid_height > 1 else levels[0]


def _lrns(draw: Draw, shape: Shape) -> Setup:
    regions = ("WITHIN_CHANNEL", "ACROSS_CHANNELS")
    options = dict(local_size=(3, 1, 7), alpha=(0.5, 1e-4), beta=(0.5, 1.0), k=(2.0, 0.5))
    return Setup(draw.some(norm_region=regions, **options))


@define("LRN", "lrn_param", _lrns, axes=(4, 4))
def lrn(x: Array, local_size: int = 5, alpha: float = 1, beta: float = 0.75, **s: Any) -> Array:
    mean = x**2
    for axis in (2, 3) if s.get("norm_region") == "WITHIN_CHANNEL" else (1,):
        places = np.arange(x.shape[axis])
        near = (abs(places[:, None] - places) <= local_size // 2) / local_size
        mean = np.swapaxes(np.dot(np.swapaxes(mean, axis, 3), near), axis, 3)
    return x / (s.get("k", 1) + alpha * mean) ** beta
