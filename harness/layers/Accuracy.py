from .record import Array, Draw, Invalid, Setup, Shape, Value, define, getval, np
from .scores import counted_rows, labelled


def _accuracies(draw: Draw, shape: Shape) -> Setup:
    (settings, labels), tops = labelled(draw, shape, least_axis=0), 1 + draw.maybe(3)
    settings |= draw.some(top_k=range(1, shape[settings.get("axis", 1)] + 1))
    # Since late 2017 a tie counts as a miss, and the accuracy of no labels is 0 and not NaN.
    is_late = labels.only is not None or draw.maybe()
    needs = "SolverParameter.weights" if is_late else None
    return Setup(settings, [labels], (), tops, 0, {"tops": tops, "is_late": is_late}, needs=needs)


@define(
    "Accuracy",
    "accuracy_param",
    _accuracies,
    role="metric",
    labels=(1, "class"),
    sample_values=dict(top_k=(3, 1), ignore_label=(3, 1)),
)
def accuracy(
    x: Array, labels: Array, tops: int, axis: int = 1, top_k: int = 1, **s: Value
) -> Array:
    rows, classes = counted_rows(getval(x), labels, axis, s.get("ignore_label"))
    own = rows[np.arange(len(classes)), classes][:, None]
    rivals = np.isclose(rows, own, rtol=1e-4, atol=1e-6) & ((rows != own) | (not s["is_late"]))
    if (rivals.sum(1) > (not s["is_late"])).any() or not (len(classes) or s["is_late"]):
        raise Invalid
    right = (rows >= own).sum(1) <= top_k
    counts = [np.bincount(each, minlength=x.shape[axis]) for each in (classes[right], classes)]
    return [right.sum() / np.maximum(len(right), 1.0), counts[0] / np.maximum(counts[1], 1)][:tops]
