from math import prod

from .Convolution import convolutions, on_each_bottom, with_bias
from .record import Array, Draw, Invalid, OpenCvQuirk, Setup, Shape, Value, define_linear, np
from .windows import geometry_of, windows

_DILATION = OpenCvQuirk(
    "dilation",
    lambda own: set(getattr(own, "dilation", ())) - {1},
    "OpenCV does not dilate a Deconvolution as Caffe does.",
    "Write the kernel out with zeros between its weights, and remove dilation.",
)


def _deconvolutions(draw: Draw, shape: Shape) -> Setup:
    return convolutions(draw, shape, transposed=True)


@define_linear(
    "Deconvolution",
    "convolution_param",
    _deconvolutions,
    axes=(3, 5),
    unrolls="bottom",
    quirks=[_DILATION],
)
@on_each_bottom
def deconvolution(
    x: Array, w: Array, *bias: Array, axis: int = 1, group: int = 1, **s: Value
) -> Value:
    lead, sides = x.shape[:axis], x.shape[axis:][1:]
    pairs = list(zip(sides, geometry := geometry_of(s, len(sides)), strict=True))
    outputs = [(side - 1) * stride + (k - 1) * d + 1 - 2 * p for side, (k, stride, p, d) in pairs]
    if min(outputs, default=1) < 1 or prod(outputs) > 400:
        raise Invalid
    maps = np.reshape(x, (prod(lead), group, -1, prod(sides)))
    filters = np.reshape(w, (group, len(w) // group, w.shape[1], -1))
    spread = np.einsum("ngci,gcfk->ngfik", maps, filters)
    y = np.tensordot(spread, windows(outputs, sides, geometry), 2)
    return with_bias(y, bias, lead, outputs)
