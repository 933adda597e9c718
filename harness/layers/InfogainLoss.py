from math import prod

from .record import Array, Draw, Operand, Setup, Shape, Value, define, getval, np
from .scores import MODES, counted_rows, labelled, normalised
from .Softmax import log_softmax


def _infogains(draw: Draw, shape: Shape) -> Setup:
    settings, labels = labelled(draw, shape)
    classes = shape[settings.get("axis", 1)]
    gains = Operand((*draw.pick((1, 1), ()), classes, classes), "probability", graded=False)
    return Setup(settings | draw.some(normalization=MODES), [labels, gains], recent=True)


@define(
    "InfogainLoss",
    "infogain_loss_param loss_param softmax_param",
    _infogains,
    axes=(2, 5),
    role="loss",
    least_probability=1e-20,
    labels=(1, "class"),
)
def infogain_loss(x: Array, labels: Array, gains: Array, axis: int = 1, **s: Value) -> Array:
    rows, classes = counted_rows(log_softmax(x, axis), labels, axis, s.get("ignore_label"))
    shown = rows - np.minimum(getval(rows) - np.log(1e-20), 0)
    total = -np.sum(gains.reshape(-1, x.shape[axis])[classes] * shown)
    return normalised(total, prod(x.shape[:axis]), labels.size, len(classes), "VALID", **s)
