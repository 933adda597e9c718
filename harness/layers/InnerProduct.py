from math import prod

from .record import (
    Array,
    Draw,
    OpenCvQuirk,
    Setup,
    Shape,
    Value,
    define_linear,
    np,
    weight,
    with_axis,
)

_TRANSPOSE = OpenCvQuirk(
    "transpose",
    lambda own: getattr(own, "transpose", False),
    "OpenCV ignores transpose.",
    "Transpose the stored weights, and remove the setting.",
)


def _inner_products(draw: Draw, shape: Shape) -> Setup:
    settings = with_axis(draw, shape) | draw.some(bias_term=(False, True), transpose=(True, False))
    sides = draw.between(1, 4), prod(shape[settings.get("axis", 1) :])
    matrix = weight(*(sides[::-1] if settings.get("transpose") else sides))
    bias = [weight(sides[0])] * settings.get("bias_term", True)
    return Setup(settings | {"num_output": sides[0]}, weights=[matrix, *bias])


@define_linear(
    "InnerProduct", "inner_product_param", _inner_products, has_units=True, quirks=[_TRANSPOSE]
)
def inner_product(x: Array, w: Array, bias: Array = 0, axis: int = 1, **settings: Value) -> Array:
    rows = np.reshape(x, (*x.shape[:axis], -1))
    return np.dot(rows, w if settings.get("transpose") else np.transpose(w)) + bias
