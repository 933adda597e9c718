from .record import Array, Operand, Setup, define, np


@define(
    "EuclideanLoss",
    "",
    lambda draw, shape: Setup(inputs=[Operand(shape)]),
    axes=(1, 4),
    role="loss",
    never_negative=True,
)
def euclidean_loss(x: Array, target: Array) -> Array:
    return np.sum((x - target) ** 2) / (2 * len(x))
