from math import prod

from .record import Array, Draw, Invalid, Operand, Setup, Shape, Value, define_loss, getval, np
from .scores import same_samples


def _contrasts(draw: Draw, shape: Shape) -> Setup:
    settings = draw.some(margin=(4.0, 0.5), legacy_version=(True, False))
    if prod(shape[2:]) > 1:
        raise Invalid
    return Setup(settings, [Operand(shape), Operand(same_samples(draw, shape[:1]), "label")])


@define_loss("ContrastiveLoss", "contrastive_loss_param", _contrasts, axes=(1, 4))
def contrastive_loss(
    a: Array, b: Array, alike: Array, margin: float = 1, **settings: Value
) -> Array:
    squares = np.sum(np.reshape(a - b, (len(a), -1)) ** 2, 1)
    if settings.get("legacy_version"):
        apart = np.maximum(margin - squares, 0)
    else:
        # Caffe's gradient divides by the distance plus 1e-4, so that equal points have one.
        distance = np.sqrt(squares + 1e-30)
        damping = getval(distance) / (getval(distance) + 1e-4)
        apart = np.maximum(margin - distance, 0) ** 2
        apart = damping * apart + (1 - damping) * getval(apart)
    return np.sum(np.where(alike.ravel() > 0, squares, apart)) / (2 * len(a))
