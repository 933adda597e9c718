from collections.abc import Sequence
from functools import wraps
from math import prod

from .record import Array, Draw, Forward, Operand, Setup, Shape, Value, define_linear, np, weight
from .windows import convolved, draw_patches, geometry_of, windows


def convolutions(draw: Draw, shape: Shape, transposed: bool = False) -> Setup:
    settings, axis, kernel = draw_patches(draw, shape, least_sides=0)
    groups = draw.pick(*(count for count in range(1, shape[axis] + 1) if shape[axis] % count == 0))
    outputs = groups * draw.between(1, 2)
    settings |= {"num_output": outputs} | ({"group": groups} if groups > 1 else {})
    settings |= draw.some(bias_term=(False, True))
    first, second = (shape[axis], outputs) if transposed else (outputs, shape[axis])
    bias = [weight(outputs)] * settings.get("bias_term", True)
    weights = [weight(first, second // groups, *kernel), *bias]
    maps = draw.deal("maps", 1, 1, 1, 2)
    is_recent = len(shape) != 4 or axis != 1
    others = [Operand(shape)] * (maps - 1)
    return Setup(settings, others, weights, maps, context={"maps": maps}, recent=is_recent)


def on_each_bottom(rule: Forward) -> Forward:
    @wraps(rule)
    def forward(*blobs: Array, maps: int, **settings: Value) -> list[Array]:
        return [rule(x, *blobs[maps:], **settings) for x in blobs[:maps]]

    return forward


def with_bias(y: Array, bias: Sequence[Array], lead: Shape, sides: Sequence[int]) -> Array:
    y = np.reshape(y, (*lead, -1, *sides))
    return y + np.reshape(bias[0], (-1,) + (1,) * len(sides)) if bias else y


@define_linear(
    "Convolution",
    "convolution_param",
    convolutions,
    axes=(2, 5),
    has_units=True,
    unrolls="top",
    sample_values=dict(num_output=(3, 1), kernel_size=(3, 1), kernel_w=(3, 1), pad=(1,), axis=(1,)),
)
@on_each_bottom
def convolution(
    x: Array, w: Array, *bias: Array, axis: int = 1, group: int = 1, **s: Value
) -> Array:
    lead, sides = x.shape[:axis], x.shape[axis:][1:]
    outputs = convolved(sides, geometry := geometry_of(s, len(sides)))
    maps = np.reshape(x, (prod(lead), group, -1, prod(sides)))
    patches = np.tensordot(maps, windows(sides, outputs, geometry), (3, 2))
    filters = np.reshape(w, (group, len(w) // group, w.shape[1], -1))
    return with_bias(np.einsum("ngcok,gfck->ngfo", patches, filters), bias, lead, outputs)
