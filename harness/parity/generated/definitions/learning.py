"""Dense, normalising and recurrent layers."""

from functools import partial
from math import prod
from typing import Any

import autograd.numpy as np
from autograd.tracer import getval

from ...shapes import Shape
from ..draws import Draw
from .elementwise import logistic
from .record import Array, Blob, Setup, choosing, define, weight
from .shaping import with_axis

EMBEDDED = 4  # the indices that a first input of labels may hold


def _inner_products(draw: Draw, shape: Shape) -> Setup:
    settings = with_axis(draw, shape) | draw.some(bias_term=(False, True), transpose=(True, False))
    sides = draw.between(1, 4), prod(shape[settings.get("axis", 1) :])
    matrix = weight(*(sides[::-1] if settings.get("transpose") else sides))
    bias = [weight(sides[0])] * settings.get("bias_term", True)
    return Setup(settings | {"num_output": sides[0]}, weights=[matrix, *bias])


@define("InnerProduct", "inner_product_param", _inner_products, keeps_top=False)
def inner_product(x: Array, w: Array, bias: Array = 0, axis: int = 1, **settings: Any) -> Array:
    rows = np.reshape(x, (*x.shape[:axis], -1))
    return np.dot(rows, w if settings.get("transpose") else np.transpose(w)) + bias


def _embeds(draw: Draw, shape: Shape) -> Setup:
    outputs, settings = draw.between(1, 3), draw.some(bias_term=(False, True))
    weights = [weight(EMBEDDED, outputs), *[weight(outputs)] * settings.get("bias_term", True)]
    return Setup(settings | {"num_output": outputs, "input_dim": EMBEDDED}, weights=weights)


@define("Embed", "embed_param", _embeds, first="label", axes=(1, 4))
def embed(indices: Array, table: Array, bias: Array = 0, **_: Any) -> Array:
    return table[indices.astype(int)] + bias


def _broadcasts(draw: Draw, shape: Shape, biased: bool = False) -> Setup:
    """The second operand is the layer's own weights, or another bottom."""
    settings = with_axis(draw, shape)
    start = settings.get("axis", 1) % len(shape)
    count = draw.pick(1, 0, *range(1, len(shape) - start + 1))
    operand = shape[start : start + count]
    if biased:
        settings |= {"bias_term": True}
    if operand and draw.maybe(3):
        return Setup(settings, [Blob(operand)], [weight(*operand)] * biased)
    if count != 1:
        settings["num_axes"] = -1 if start + count == len(shape) and draw.maybe() else count
    return Setup(settings, weights=[weight(*operand)] * (1 + biased))


def _along(operand: Array, x: Array, axis: int) -> Array:
    after = x.ndim - axis % x.ndim - np.ndim(operand)
    return np.reshape(operand, np.shape(operand) + (1,) * after)


@define("Bias", "bias_param", _broadcasts, in_place=True, keeps_top=False)
def bias(x: Array, bias: Array, axis: int = 1, **_: Any) -> Array:
    return x + _along(bias, x, axis)


def _scales(draw: Draw, shape: Shape) -> Setup:
    return _broadcasts(draw, shape, biased=draw.maybe())


@define("Scale", "scale_param", _scales, in_place=True, keeps_top=False)
def scale(x: Array, factors: Array, *bias: Array, axis: int = 1, **_: Any) -> Array:
    return x * _along(factors, x, axis) + sum(_along(each, x, axis) for each in bias)


def _batch_norms(draw: Draw, shape: Shape) -> Setup:
    options = dict(use_global_stats=(True, False), moving_average_fraction=(0.5,), eps=(0.1, 1e-3))
    sums = Blob(shape[1:2] or (1,), "positive", graded=False)
    return Setup(draw.some(**options), weights=[sums, sums, Blob((1,), "positive", graded=False)])


def _moments(x: Array) -> tuple[Array, Array, Array]:
    rows = np.reshape(x, (len(x), x.shape[1] if x.ndim > 1 else 1, -1))
    mean = np.mean(rows, (0, 2))
    return rows, mean, np.mean((rows - mean[:, None]) ** 2, (0, 2))


def _gathered(x: Array, *stored: Array, training: bool, **settings: Any) -> list[Array]:
    """Running sums of the mean and of the unbiased variance, and the weight of those sums."""
    if settings.get("use_global_stats", not training):
        return list(stored)
    _, mean, variance = _moments(x)
    count, kept = x.size // len(mean), settings.get("moving_average_fraction", 0.999)
    added = mean, variance * count / max(count - 1, 1), 1
    return [kept * old + new for old, new in zip(stored, added, strict=True)]


@define(
    "BatchNorm",
    "batch_norm_param",
    _batch_norms,
    in_place=True,
    keeps_top=False,
    phased=True,
    statistics=_gathered,
    redefined_by="BatchNormParameter.scale_filler",
)
def batch_norm(x: Array, *stored: Array, training: bool, eps: float = 1e-5, **s: Any) -> Array:
    rows, mean, variance = _moments(x)
    if s.get("use_global_stats", not training):
        mean, variance = stored[0] / stored[2], stored[1] / stored[2]
    return np.reshape((rows - mean[:, None]) / np.sqrt(variance[:, None] + eps), x.shape)


_MVNS = choosing(normalize_variance=(False, True), across_channels=(True, False), eps=(0.1,))


@define("MVN", "mvn_param", _MVNS, axes=(4, 4), keeps_top=False, ties=False)
def mvn(x: Array, normalize_variance: bool = True, eps: float = 1e-9, **settings: Any) -> Array:
    axes = (1, 2, 3) if settings.get("across_channels") else (2, 3)
    centred = x - np.mean(x, axes, keepdims=True)
    if not normalize_variance:
        return centred
    variance = np.mean(centred**2, axes, keepdims=True)
    # It divides by the deviation plus eps. Its gradient takes that as a constant under the root.
    return centred / np.sqrt(variance + eps * (2 * np.sqrt(getval(variance)) + eps))


def _lstm_units(draw: Draw, shape: Shape) -> Setup:
    gates = Blob((shape[0], shape[1], 4 * shape[2]))
    return Setup(inputs=[gates, Blob(shape[:2], "label")], tops=2)


@define("LSTMUnit", "", _lstm_units, axes=(3, 3), composes=False, first_side=1)
def lstm_unit(cell: Array, gates: Array, going_on: Array) -> Array:
    admit, keep, show, new = np.split(gates, 4, gates.ndim - 1)
    cell = going_on[..., None] * logistic(keep) * cell + logistic(admit) * np.tanh(new)
    return [cell, logistic(show) * np.tanh(cell)]


def _recurrents(draw: Draw, shape: Shape, gates: int, states: int) -> Setup:
    size, has_static, exposed = draw.between(1, 3), draw.maybe(3), draw.maybe(4)
    inputs = [Blob(shape[:2], "going-on"), *[Blob((shape[1], 2))] * has_static]
    inputs += [Blob((1, shape[1], size), graded=False)] * states * exposed
    weights = [weight(gates * size, prod(shape[2:])), weight(gates * size)]
    weights += [*[weight(gates * size, 2)] * has_static, weight(gates * size, size)]
    weights += [weight(size, size), weight(size)] * (gates == 1)
    settings = {"num_output": size} | ({"expose_hidden": True} if exposed else {})
    # The number of steps is fixed at set-up.
    context = {"has_static": has_static, "states": states * exposed, "steps": shape[0]}
    return Setup(settings, inputs, weights, 1 + states * exposed, 1, context)


def _unrolled(blobs: tuple[Array, ...], has_static: bool, states: int) -> tuple[Any, ...]:
    """Each step's term from the inputs, the flags, the first states, and the other weights."""
    x, going_on, *rest = blobs
    first = rest[has_static : has_static + states]
    w, b, *others = rest[has_static + states :]
    terms = inner_product(x, w, b, axis=2)
    if has_static:
        terms = terms + inner_product(rest[0], others.pop(0))
    zeros = np.zeros((1, x.shape[1], others[0].shape[1]))
    return terms, going_on, first or [zeros, zeros], others


@define("LSTM", "recurrent_param", partial(_recurrents, gates=4, states=2), axes=(3, 4))
def lstm(*blobs: Array, has_static: bool, states: int, steps: int, **_: Any) -> Array:
    terms, going_on, (hidden, cell), (w,) = _unrolled(blobs, has_static, states)
    outputs = []
    for t in range(steps):
        gates = terms[t] + inner_product(going_on[t][:, None] * hidden, w, axis=2)
        cell, hidden = lstm_unit(cell, gates, going_on[t])
        outputs.append(hidden)
    return [np.concatenate(outputs), *[hidden, cell][:states]]


@define("RNN", "recurrent_param", partial(_recurrents, gates=1, states=1), axes=(3, 4))
def rnn(*blobs: Array, has_static: bool, states: int, steps: int, **_: Any) -> Array:
    terms, going_on, (hidden, *_unused), (w, w_out, b_out) = _unrolled(blobs, has_static, states)
    outputs = []
    for t in range(steps):
        hidden = np.tanh(terms[t] + inner_product(going_on[t][:, None] * hidden, w, axis=2))
        outputs.append(np.tanh(inner_product(hidden, w_out, b_out, axis=2)))
    return [np.concatenate(outputs), *[hidden][:states]]
