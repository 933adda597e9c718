from .record import Array, Operand, Setup, define_loss, np


@define_loss("EuclideanLoss", "", lambda draw, shape: Setup(inputs=[Operand(shape)]), axes=(1, 4))
def euclidean_loss(x: Array, target: Array) -> Array:
    return np.sum((x - target) ** 2) / (2 * len(x))
