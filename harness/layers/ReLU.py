from .record import Array, choosing, define_elementwise, np


@define_elementwise(
    "ReLU",
    "relu_param",
    choosing(negative_slope=(0.1, 2.0, -0.5)),
    in_place=True,
    steady=True,
    keeps_scale=True,
    dies=True,
)
def relu(x: Array, negative_slope: float = 0) -> Array:
    return np.where(x > 0, x, negative_slope * x)
