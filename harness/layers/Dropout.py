from .record import Array, Invalid, Setup, define_elementwise


@define_elementwise(
    "Dropout",
    "dropout_param",
    lambda draw, _: Setup({"dropout_ratio": draw.pick(1e-9, 0.0, 0.75)}),
    phased=True,
    in_place=True,
    random=lambda own: True,
    drops=True,
    keeps_scale=True,
    own_arrays=1,
)
def dropout(x: Array, dropout_ratio: float, training: bool) -> Array:
    """With next to nothing dropped. The layer checks try a real mask."""
    if training and dropout_ratio > 1e-9:
        raise Invalid
    return x
