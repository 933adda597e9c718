from .record import Array, Draw, Invalid, Setup, Shape, Value, define, getval, np
from .scores import counted_rows, labelled


def _accuracies(draw: Draw, shape: Shape) -> Setup:
    (settings, labels), tops = labelled(draw, shape), 1 + draw.maybe(3)
    settings |= draw.some(top_k=range(1, shape[settings.get("axis", 1)] + 1))
    return Setup(settings, [labels], (), tops, 0, {"tops": tops})


@define(
    "Accuracy",
    "accuracy_param",
    _accuracies,
    axes=(2, 4),
    ties=False,
    role="metric",
    labels=(1, "class"),
    sample_values=dict(top_k=(3, 1), ignore_label=(3, 1)),
)
def accuracy(
    x: Array, labels: Array, tops: int, axis: int = 1, top_k: int = 1, **s: Value
) -> Array:
    rows, classes = counted_rows(getval(x), labels, axis, s.get("ignore_label"))
    own = rows[np.arange(len(classes)), classes][:, None]
    if not len(classes) or (np.isclose(rows, own, rtol=1e-4, atol=1e-6).sum(1) > 1).any():
        raise Invalid
    right = (rows > own).sum(1) < top_k
    counts = [np.bincount(each, minlength=x.shape[axis]) for each in (classes[right], classes)]
    return [right.mean(), counts[0] / np.maximum(counts[1], 1)][:tops]
