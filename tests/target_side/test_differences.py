"""Finite differences find a wrong gradient whatever stands beside it, and pass a right one."""

import numpy as np
import pytest

from caffe_faults.target_side.differences import Slopes
from caffe_faults.target_side.seeding import input_values

SHAPE = (2, 40, 3, 3)


def probes(forward, backward, kind="data", seed=0):
    """Of a float32 layer, given as functions of its input and of the gradient from above."""
    x = input_values(kind, SHAPE, salt=str(seed)).reshape(SHAPE).astype("f")
    shape = np.shape(forward(x))
    slopes = Slopes(
        x,
        np.random.RandomState(seed).uniform(0.5, 1.5, shape).ravel(),
        lambda moved: np.asarray(forward(moved), "f").astype(float).ravel(),
        lambda pulls: backward(x, pulls.reshape(shape).astype("f")),
    )
    return [probe for probe in slopes.probes(24) if probe.compared]


def in_one_channel(value, elsewhere, channel=17):
    return np.where(np.arange(SHAPE[1]) == channel, value, elsewhere).astype("f")[:, None, None]


def softmax(x):
    odds = np.exp(x - x.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


SOUND = {
    "cube": (lambda x: x**3, lambda x, d: 3 * x * x * d),
    "softplus": (lambda x: np.log(1 + np.exp(x)), lambda x, d: d / (1 + np.exp(-x))),
    "tanh": (np.tanh, lambda x, d: d * (1 - np.tanh(x) ** 2)),
    "clip": (lambda x: x.clip(0, 1), lambda x, d: d * (x > 0) * (x < 1)),
    "threshold": (lambda x: x * (x > 1), lambda x, d: d * (x > 1)),
    "pole": (lambda x: 1 / x, lambda x, d: -d / x**2),
    "maximum": (lambda x: x.max(1, keepdims=True), lambda x, d: d * (x == x.max(1, keepdims=True))),
    "softmax": (softmax, lambda x, d: softmax(x) * (d - (d * softmax(x)).sum(1, keepdims=True))),
    "centred": (lambda x: x - x.mean(1, keepdims=True), lambda x, d: d - d.mean(1, keepdims=True)),
    "masked": (lambda x: x + in_one_channel(-1e9, 0), lambda x, d: d),
    "loss": (lambda x: np.abs(x).mean(), lambda x, d: d * np.sign(x) / x.size),
}


@pytest.mark.parametrize("kind", ["data", "large_data"])
@pytest.mark.parametrize("name", SOUND)
def test_a_right_gradient_passes_and_one_that_is_a_little_off_does_not(name, kind):
    forward, backward = SOUND[name]
    for seed in range(4):
        assert not [probe for probe in probes(forward, backward, kind, seed) if probe.wrong]
    # Large outputs, and a lone one, hold few digits of each slope.
    factor = 1.01 if kind == "data" and name != "loss" else 3
    assert any(p.wrong for p in probes(forward, lambda x, d: factor * backward(x, d), kind))


@pytest.mark.parametrize("factor", [0, 1.1, 1.5])
@pytest.mark.parametrize(("quiet", "loud"), [(1, 1), (1, 1e3), (1, 1e9), (1e-7, 1)])
@pytest.mark.parametrize("channel", [0, 17, 39])
def test_one_wrong_channel_is_found_however_quiet(channel, quiet, loud, factor):
    gain, wrong = (in_one_channel(each, loud, channel) for each in (quiet, quiet * factor))
    assert not any(p.wrong for p in probes(lambda x: x * gain, lambda x, d: d * gain))
    found = [p.place for p in probes(lambda x: x * gain, lambda x, d: d * wrong) if p.wrong]
    assert set(np.unravel_index(found, SHAPE)[1]) == {channel}


@pytest.mark.parametrize("loud", [1e2, 1e4, 1e6])
def test_a_quiet_channel_is_found_in_a_loud_loss(loud):
    gain, wrong = in_one_channel(loud, 1), in_one_channel(loud, 0)
    loss = lambda x: (x * gain).sum(dtype=float)  # noqa: E731
    assert not any(p.wrong for p in probes(loss, lambda x, d: d * gain + 0 * x))
    assert any(p.wrong for p in probes(loss, lambda x, d: d * wrong + 0 * x))


@pytest.mark.parametrize("mask", [-1e9, -np.finfo("f").max, -np.inf])
def test_masks_excuse_nothing(mask):
    kept = in_one_channel(1, 0)
    masked = lambda x: np.where(kept, x, mask)  # noqa: E731
    assert not any(p.wrong for p in probes(masked, lambda x, d: d * kept))
    assert any(p.wrong for p in probes(masked, lambda x, d: 0 * d))
    assert any(p.wrong for p in probes(masked, lambda x, d: d))


@pytest.mark.parametrize("place", [1, 333, 719])
def test_a_single_element_without_its_gradient_is_found(place):
    kept = np.arange(np.prod(SHAPE)).reshape(SHAPE) != place
    assert [p.place for p in probes(lambda x: 2 * x, lambda x, d: 2 * d * kept) if p.wrong] == [
        place
    ]


def test_nan_is_not_a_comparison():
    assert probes(lambda x: x * np.nan, lambda x, d: d) == []
    assert all(p.wrong for p in probes(lambda x: x, lambda x, d: d * np.nan))
