from math import prod

from .record import Array, Draw, Setup, Shape, Value, define, np
from .windows import convolved, draw_patches, geometry_of, windows


def _columns(draw: Draw, shape: Shape) -> Setup:
    settings, axis, _ = draw_patches(draw, shape)
    return Setup(settings, recent=len(shape) != 4 or axis != 1)


@define("Im2col", "convolution_param", _columns, axes=(3, 5))
def im2col(x: Array, axis: int = 1, **settings: Value) -> Array:
    lead, sides = x.shape[:axis], x.shape[axis:][1:]
    outputs = convolved(sides, geometry := geometry_of(settings, len(sides)))
    maps = np.reshape(x, (-1, prod(sides)))
    columns = np.einsum("ci,oki->cko", maps, windows(sides, outputs, geometry))
    return np.reshape(columns, (*lead, -1, *outputs))
