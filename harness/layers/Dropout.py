from .record import Array, Setup, define


@define(
    "Dropout",
    "dropout_param",
    lambda *_: Setup({"dropout_ratio": 1e-9}),
    in_place=True,
    random=lambda own: True,
    drops=True,
    keeps_scale=True,
    own_arrays=1,
)
def dropout(x: Array, dropout_ratio: float) -> Array:
    """With next to nothing dropped. The layer checks try a real mask."""
    return x
