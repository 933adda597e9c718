from collections.abc import Sequence
from math import prod

from .record import Array, Draw, Setup, Shape, Value, define_linear, np, weight
from .windows import convolved, draw_patches, geometry_of, windows


def convolutions(draw: Draw, shape: Shape, transposed: bool = False) -> Setup:
    settings, axis, kernel = draw_patches(draw, shape)
    groups = draw.pick(*(count for count in range(1, shape[axis] + 1) if shape[axis] % count == 0))
    outputs = groups * draw.between(1, 2)
    settings |= {"num_output": outputs} | ({"group": groups} if groups > 1 else {})
    settings |= draw.some(bias_term=(False, True))
    first, second = (shape[axis], outputs) if transposed else (outputs, shape[axis])
    bias = [weight(outputs)] * settings.get("bias_term", True)
    weights = [weight(first, second // groups, *kernel), *bias]
    return Setup(settings, weights=weights, recent=len(shape) != 4)


def with_bias(y: Array, bias: Sequence[Array], lead: Shape, sides: Sequence[int]) -> Array:
    y = np.reshape(y, (*lead, -1, *sides))
    return y + np.reshape(bias[0], (-1,) + (1,) * len(sides)) if bias else y


@define_linear(
    "Convolution",
    "convolution_param",
    convolutions,
    axes=(3, 5),
    has_units=True,
    unrolls="top",
    sample_values=dict(num_output=(3, 1), kernel_size=(3, 1), kernel_w=(3, 1), pad=(1,), axis=(1,)),
)
def convolution(
    x: Array, w: Array, *bias: Array, axis: int = 1, group: int = 1, **s: Value
) -> Array:
    lead, sides = x.shape[:axis], x.shape[axis:][1:]
    outputs = convolved(sides, geometry := geometry_of(s, len(sides)))
    maps = np.reshape(x, (prod(lead), group, -1, prod(sides)))
    patches = np.tensordot(maps, windows(sides, outputs, geometry), (3, 2))
    filters = np.reshape(w, (group, len(w) // group, w.shape[1], -1))
    return with_bias(np.einsum("ngcok,gfck->ngfo", patches, filters), bias, lead, outputs)
