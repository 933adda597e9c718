from .record import Array, Draw, Setup, Shape, define_classifier, np
from .scores import one_label_each


def _hinges(draw: Draw, shape: Shape) -> Setup:
    return Setup(draw.some(norm=("L2", "L1")), one_label_each(draw, shape).inputs)


@define_classifier("HingeLoss", "hinge_loss_param", _hinges, axes=(1, 4))
def hinge_loss(x: Array, labels: Array, norm: str = "L1") -> Array:
    rows = np.reshape(x, (len(x), -1))
    shortfall = 1 - np.where(labels.reshape(-1, 1) == np.arange(rows.shape[1]), rows, -rows)
    return np.sum(np.where(shortfall > 0, shortfall, 0) ** int(norm[1])) / len(x)
