"""What the layers that slide a window share."""

from collections.abc import Sequence
from functools import reduce

from .record import Array, Draw, Invalid, Shape, Value, np

_NAMES = {"kernel_size": "kernel", "stride": "stride", "pad": "pad"}  # and the stem of its _h, _w
_DEFAULTS = {"kernel_size": 0, "stride": 1, "pad": 0, "dilation": 1}


def _per_axis(settings: dict[str, Value], name: str, axes: int) -> list[int]:
    """A setting is given once for all axes, once for each, or as height and width."""
    if (stem := _NAMES.get(name)) and f"{stem}_h" in settings:
        return [settings[f"{stem}_h"], settings[f"{stem}_w"]]
    return [int(each) for each in np.resize(settings.get(name, _DEFAULTS[name]), axes)]


def geometry_of(settings: dict[str, Value], axes: int) -> list[tuple[int, ...]]:
    """Each axis's kernel, stride, pad and dilation."""
    return list(zip(*(_per_axis(settings, name, axes) for name in _DEFAULTS), strict=True))


def draw_geometry(
    draw: Draw, axes: int, lists: bool, **ranges: tuple[int, int]
) -> dict[str, Value]:
    settings: dict[str, Value] = {}
    for name, bounds in ranges.items():
        forms = ["once", *["each"] * lists, *["sides"] * (axes == 2 and name in _NAMES)]
        form = draw.pick(*([] if name == "kernel_size" else ["default"]), *forms)
        values = [draw.between(*bounds) for _ in range(axes)]
        if form == "sides":
            settings |= {f"{_NAMES[name]}_h": values[0], f"{_NAMES[name]}_w": values[1]}
        elif form != "default":
            settings[name] = values if form == "each" else values[0]
    return settings


def windows(sides: Sequence[int], outputs: Sequence[int], geometry: Sequence[Shape]) -> Array:
    """A 1 at [output, place in the kernel, input], each flattened. Padding has no input."""
    if min(outputs, default=1) < 1:
        raise Invalid
    each = [np.ones((1, 1, 1))]
    for side, count, (kernel, stride, pad, dilation) in zip(sides, outputs, geometry, strict=True):
        read = np.arange(count)[:, None] * stride + np.arange(kernel) * dilation - pad
        each.append(1.0 * (read[:, :, None] == np.arange(side)))
    return reduce(np.kron, each)


def convolved(sides: Sequence[int], geometry: Sequence[Shape]) -> list[int]:
    pairs = zip(sides, geometry, strict=True)
    return [(side + 2 * p - (k - 1) * d - 1) // s + 1 for side, (k, s, p, d) in pairs]


def draw_patches(
    draw: Draw, shape: Shape, least_sides: int = 1
) -> tuple[dict[str, Value], int, list[int]]:
    """The settings, the channels' axis, and the kernel."""
    axis = (
        draw.between(max(len(shape) - 4, 0), len(shape) - 1 - least_sides) if draw.maybe(3) else 1
    )
    axes = len(shape) - axis - 1
    ranges = dict(kernel_size=(1, 3), stride=(1, 3), pad=(0, 2), dilation=(1, 2))
    settings = draw_geometry(draw, axes, lists=True, **ranges) if axes else {"kernel_size": 1}
    settings |= {"axis": axis - len(shape) * draw.maybe()} if axis != 1 else {}
    settings |= draw.some(force_nd_im2col=(True,)) if draw.maybe() else {}
    return settings, axis, _per_axis(settings, "kernel_size", axes)
