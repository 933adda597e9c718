"""Softmax, the losses and accuracy."""

from math import prod
from typing import Any

import autograd.numpy as np
from autograd.tracer import getval

from ...shapes import Shape
from ..draws import Draw, Invalid
from .record import Array, Blob, Setup, define
from .shaping import with_axis

_MOST_SURPRISE = 87.3365447505531  # minus the logarithm of the least normal float
_MODES = ("FULL", "BATCH_SIZE", "NONE", "VALID")


def _log_softmax(x: Array, axis: int) -> Array:
    shifted = x - getval(x).max(axis, keepdims=True)
    return shifted - np.log(np.sum(np.exp(shifted), axis, keepdims=True))


@define("Softmax", "softmax_param", lambda *given: Setup(with_axis(*given)))
def softmax(x: Array, axis: int = 1) -> Array:
    return np.exp(_log_softmax(x, axis))


def _labelled(draw: Draw, shape: Shape) -> tuple[dict[str, Any], Blob]:
    """An axis of classes, perhaps an ignored label, and a label for each place off that axis."""
    settings: dict[str, Any] = {"axis": draw.axis(len(shape), least=1)} if draw.maybe() else {}
    axis = settings.get("axis", 1) % len(shape)
    settings |= draw.some(ignore_label=(0, 1, shape[axis]))
    classes = shape[axis] + (settings.get("ignore_label") == shape[axis])
    sides = (*shape[:axis], *[1] * draw.maybe(), *shape[axis + 1 :])
    return settings, Blob(sides, "label", classes)


def _rows(x: Array, labels: Array, axis: int, ignore_label: int | None) -> tuple[Any, ...]:
    """A row of classes for each label that counts, and those labels."""
    rows = np.reshape(np.moveaxis(x, axis, -1), (-1, x.shape[axis]))
    counted = np.flatnonzero(labels.ravel() != ignore_label)
    return rows[counted], labels.ravel()[counted].astype(int)


def _normalised(total: Array, batch: int, full: int, valid: int, mode: str, **s: Any) -> Array:
    if "normalize" in s:
        mode = "VALID" if s["normalize"] else "BATCH_SIZE"
    divisors = {"FULL": full, "VALID": valid, "BATCH_SIZE": batch, "NONE": 1}
    return total / max(divisors[s.get("normalization", mode)], 1)


def _normalisation(draw: Draw) -> dict[str, Any]:
    return draw.some(normalize=(False, True)) if draw.maybe(3) else draw.some(normalization=_MODES)


def _softmax_losses(draw: Draw, shape: Shape) -> Setup:
    (settings, labels), tops = _labelled(draw, shape), 1 + draw.maybe(8)
    return Setup(settings | _normalisation(draw), [labels], (), tops, 1, {"tops": tops})


@define("SoftmaxWithLoss", "softmax_param loss_param", _softmax_losses, axes=(2, 5))
def softmax_loss(x: Array, labels: Array, tops: int, axis: int = 1, **s: Any) -> Array:
    rows, classes = _rows(_log_softmax(x, axis), labels, axis, s.get("ignore_label"))
    surprise = -rows[np.arange(len(classes)), classes]
    # The loss that is shown stops at 87.3 for each label. Its gradient does not.
    total = np.sum(surprise - np.maximum(getval(surprise) - _MOST_SURPRISE, 0))
    loss = _normalised(total, prod(x.shape[:axis]), labels.size, len(classes), "VALID", **s)
    return [loss, softmax(x, axis)][:tops]


def _infogains(draw: Draw, shape: Shape) -> Setup:
    settings, labels = _labelled(draw, shape)
    classes = shape[settings.get("axis", 1)]
    gains = Blob((1, 1, classes, classes), "probability", graded=False)
    return Setup(settings | draw.some(normalization=_MODES), [labels, gains], recent=True)


@define(
    "InfogainLoss",
    "infogain_loss_param loss_param",
    _infogains,
    axes=(2, 4),
)
def infogain_loss(x: Array, labels: Array, gains: Array, axis: int = 1, **s: Any) -> Array:
    rows, classes = _rows(_log_softmax(x, axis), labels, axis, s.get("ignore_label"))
    shown = rows - np.minimum(getval(rows) - np.log(1e-20), 0)
    total = -np.sum(gains[0, 0][classes] * shown)
    return _normalised(total, prod(x.shape[:axis]), labels.size, len(classes), "VALID", **s)


def _one_label_each(draw: Draw, shape: Shape) -> Setup:
    return Setup(inputs=[Blob(shape[:1], "label", prod(shape[1:]))])


@define("MultinomialLogisticLoss", "", _one_label_each, axes=(2, 4), first="probability")
def multinomial_loss(x: Array, labels: Array) -> Array:
    return -np.mean(np.log(np.reshape(x, (len(x), -1))[np.arange(len(x)), labels.astype(int)]))


def _hinges(draw: Draw, shape: Shape) -> Setup:
    return Setup(draw.some(norm=("L2", "L1")), _one_label_each(draw, shape).inputs)


@define("HingeLoss", "hinge_loss_param", _hinges, axes=(2, 4))
def hinge_loss(x: Array, labels: Array, norm: str = "L1") -> Array:
    rows = np.reshape(x, (len(x), -1))
    shortfall = 1 - np.where(labels[:, None] == np.arange(rows.shape[1]), rows, -rows)
    return np.sum(np.where(shortfall > 0, shortfall, 0) ** int(norm[1])) / len(x)


@define("EuclideanLoss", "", lambda draw, shape: Setup(inputs=[Blob(shape)]), axes=(1, 4))
def euclidean_loss(x: Array, target: Array) -> Array:
    return np.sum((x - target) ** 2) / (2 * len(x))


def _cross_entropies(draw: Draw, shape: Shape) -> Setup:
    settings = draw.some(ignore_label=(2,)) | _normalisation(draw) if draw.maybe() else {}
    hard = Blob(shape, "label", 2 + ("ignore_label" in settings))
    soft = Blob(shape, "probability", graded=False)
    target = hard if "ignore_label" in settings or draw.maybe() else soft
    return Setup(settings, [target], recent=bool(settings))


@define("SigmoidCrossEntropyLoss", "loss_param", _cross_entropies)
def cross_entropy_loss(x: Array, target: Array, **settings: Any) -> Array:
    counted = target != settings.get("ignore_label")
    total = np.sum((np.logaddexp(0, x) - target * x) * counted)
    return _normalised(total, len(x), x.size, counted.sum(), "BATCH_SIZE", **settings)


def _contrasts(draw: Draw, shape: Shape) -> Setup:
    settings = draw.some(margin=(4.0, 0.5), legacy_version=(True, False))
    return Setup(settings, [Blob(shape), Blob(shape[:1], "label")])


@define("ContrastiveLoss", "contrastive_loss_param", _contrasts, axes=(2, 2), ties=False)
def contrastive_loss(a: Array, b: Array, alike: Array, margin: float = 1, **settings: Any) -> Array:
    squares = np.sum((a - b) ** 2, 1)
    if settings.get("legacy_version"):
        apart = np.maximum(margin - squares, 0)
    else:
        # Caffe's gradient divides by the distance plus 1e-4, so that equal points have one.
        distance = np.sqrt(squares)
        damping = getval(distance) / (getval(distance) + 1e-4)
        apart = np.maximum(margin - distance, 0) ** 2
        apart = damping * apart + (1 - damping) * getval(apart)
    return np.sum(np.where(alike > 0, squares, apart)) / (2 * len(a))


def _accuracies(draw: Draw, shape: Shape) -> Setup:
    (settings, labels), tops = _labelled(draw, shape), 1 + draw.maybe(3)
    settings |= draw.some(top_k=range(1, shape[settings.get("axis", 1)] + 1))
    return Setup(settings, [labels], (), tops, 0, {"tops": tops})


@define("Accuracy", "accuracy_param", _accuracies, axes=(2, 4), ties=False)
def accuracy(x: Array, labels: Array, tops: int, axis: int = 1, top_k: int = 1, **s: Any) -> Array:
    rows, classes = _rows(getval(x), labels, axis, s.get("ignore_label"))
    own = rows[np.arange(len(classes)), classes][:, None]
    if not len(classes) or (np.isclose(rows, own, rtol=1e-4, atol=1e-6).sum(1) > 1).any():
        raise Invalid
    right = (rows > own).sum(1) < top_k
    counts = [np.bincount(each, minlength=x.shape[axis]) for each in (classes[right], classes)]
    return [right.mean(), counts[0] / np.maximum(counts[1], 1)][:tops]
