"""The trial: its steps, its gradients and its snapshot."""

import numpy as np
import pytest

from caffe_faults.nets import tiny
from caffe_faults.nets.layers import (
    conv,
    dense,
    inputs,
    layer,
    lmdb_feed,
    only_in,
    python_layer,
    relu,
    softmax_loss,
)

OWN = """
    import caffe
    import numpy as np

    class Own(caffe.Layer):
        def setup(self, bottom, top):
            pass
        def reshape(self, bottom, top):
            top[0].reshape(*bottom[0].data.shape)
        def forward(self, bottom, top):
            x = bottom[0].data
            s = 1 / (1 + np.exp(-x))
            top[0].data[...] = %s
        def backward(self, top, propagate_down, bottom):
            x = bottom[0].data
            s = 1 / (1 + np.exp(-x))
            bottom[0].diff[...] = top[0].diff * (%s)
"""


def with_python_layer(job, forward, slope):
    job.write("own.py", OWN % (forward, slope))
    small = dense("conv1", "data", 40, 'weight_filler { type: "gaussian" std: 0.001 }')
    hidden = small + python_layer("own", "own.Own", "conv1")
    job.net(tiny.classifier(hidden=hidden, score=dense("score", "own")))
    job.solver(max_iter=1)


def test_a_net_that_needs_its_own_batch_is_tried_at_it(job, check, monkeypatch):
    monkeypatch.setattr("caffe_faults.commands.check.training.trial._CHEAP", 0)
    assert any("1 step at batch 1" in line for line in check().checked)
    rows = layer("rows", "Reshape", "data", body="reshape_param { shape { dim: 6 dim: 192 } }")
    job.net(lmdb_feed(), rows, dense("score", "rows"), softmax_loss())
    report = check()
    assert report.findings == []
    assert any("1 step at batch 6" in line for line in report.checked)


@pytest.mark.parametrize(
    ("kind", "body", "harmless"),
    [
        ("Dropout", "", True),
        ("BatchNorm", "", True),
        ("PReLU", "", True),
        ("AbsVal", "", None),
        ("BNLL", "", False),
        ("LRN", "lrn_param { alpha: 5 }", False),
    ],
)
def test_any_layer_type_in_place_is_judged_by_its_gradients(job, check, kind, body, harmless):
    """None stands for a type that Caffe itself refuses to run in place."""
    before = conv("conv0", "data") + relu("conv0") + conv("conv1", "conv0")
    job.net(tiny.classifier(hidden=before + layer("it", kind, "conv1", "conv1", body)))
    culprits = [str(finding.culprit).split(" (")[0] for finding in check().findings]
    assert culprits == {True: [], False: ["layer it, top"], None: ["layer it"]}[harmless]


@pytest.mark.parametrize(
    ("forward", "slope", "said"),
    [
        ("x ** 3", "3 * x ** 2", None),
        ("x ** 3", "x ** 2", "0.333 times the gradient"),
        ("x ** 3", "0", "writes no gradient"),
        ("x * s", "s + x * s * (1 - s)", None),
        ("x * np.where(np.arange(40) == 7, 1, 1e4)", "np.where(np.arange(40) == 7, 1, 1e4)", None),
        ("x * np.where(np.arange(40) == 7, 1, 1e4)", "(np.arange(40) != 7) * 1e4", "another"),
        ("x * s", "s", "another gradient"),
        ("np.clip(x, 0, 3)", "(x > 0) * (x < 3)", None),
        ("np.clip(x, 0, 3)", "(x > 0)", "another gradient"),
        ("np.abs(x)", "np.sign(x)", None),
        ("np.tanh(x * 1e4)", "1e4 / np.cosh(np.clip(x * 1e4, -20, 20)) ** 2", None),
        ("np.log(1 + np.exp(x))", "s", None),
        ("np.round(x * 128) / 128", "1", None),
    ],
)
def test_a_python_layers_gradient_is_checked(job, check, forward, slope, said):
    """The filled net gives it values near 0, where some of these errors do not show."""
    with_python_layer(job, forward, slope)
    assert [said in finding.cause for finding in check().findings] == ([True] if said else [])


@pytest.mark.parametrize(
    ("forward", "why"), [("np.sign(x)", "no steady slope"), ("x * np.random.rand()", "not repeat")]
)
def test_a_gradient_that_cannot_be_compared_is_said_to_be_unchecked(job, check, forward, why):
    with_python_layer(job, forward, "1")
    report = check()
    assert report.findings == []
    assert not any("agrees" in line for line in report.checked)
    assert any("backward pass of own" in line and why in line for line in report.not_checked)


def test_a_gradient_of_nan_is_blamed_on_its_layer_and_not_on_the_rate(job, check):
    with_python_layer(job, "x", "np.sqrt(x)")
    job.solver(max_iter=3)
    first = check().findings[0]
    assert first.culprit.layer == "own" and "gradient holds NaN" in first.cause


@pytest.mark.parametrize("flags", [{}, {"model": "net.prototxt"}], ids=["train", "test"])
def test_a_costly_net_still_gets_a_second_pass(job, check, monkeypatch, flags):
    monkeypatch.setattr("caffe_faults.commands.check.training.trial._CHEAP", 0)
    with_python_layer(job, "x * self.__dict__.setdefault('once', [1]).pop()", "1")
    job.solver(max_iter=2)
    assert [finding.culprit.layer for finding in check(**flags).findings] == ["own"]
    job.solver(max_iter=1)
    assert check(iterations=1, model="net.prototxt").findings == []


@pytest.mark.parametrize("phase", ["TRAIN", "TEST"])
def test_nan_is_found_in_a_blob_that_no_loss_reads(job, only_finding, phase):
    job.net(tiny.classifier() + layer("log", "Log", "score", body=only_in(phase)))
    job.solver(max_iter=3, test_iter=1, test_interval=1)
    finding = only_finding()
    assert (finding.culprit.layer, finding.advice) == ("log", False)


def test_a_deployed_net_is_not_judged_on_inputs_of_zero(job, check):
    job.net(inputs(data=(1, 2)), layer("log", "Log", "data"), dense("score", "log", 1))
    job.model("m.caffemodel", score=[np.ones((1, 2)), np.ones(1)])
    report = check(model="net.prototxt", weights="m.caffemodel")
    assert report.findings == []
    assert "Real values in data, which a script must give." in report.not_checked


def test_a_last_layer_of_zeros_learns(job, check):
    job.net(tiny.classifier(score=dense("score", "conv1", more="")))
    assert check().findings == []


def test_units_that_stay_alike_are_found(job, only_finding):
    same = 'weight_filler { type: "constant" value: 0.01 }'
    hidden = dense("conv1", "data", 5, same) + layer("tanh", "TanH", "conv1", "conv1")
    job.net(tiny.classifier(hidden=hidden, score=dense("score", "conv1", more=same)))
    assert str(only_finding().culprit).startswith("layer conv1 (")


def test_the_layer_that_makes_nan_is_named(job, only_finding):
    log = layer("log", "Log", "conv1")
    job.net(tiny.classifier(hidden=conv("conv1", "data") + log, score=dense("score", "log")))
    job.net(job.path("net.prototxt").read_text().replace("SoftmaxWithLoss", "HingeLoss"))
    job.net(
        job.path("net.prototxt").read_text()
        + layer("sum", "Reduction", "log", body="loss_weight: 1")
    )
    assert str(only_finding().culprit).startswith("layer log (")


def test_a_snapshot_that_would_fail_is_tried(job, only_finding):
    """HDF5 cannot store a layer whose name has a slash, as GoogLeNet's do."""
    job.net(tiny.classifier(score=dense("a/score", "conv1"), loss=softmax_loss("a/score")))
    job.solver(
        max_iter=3,
        snapshot=9999,
        snapshot_after_train=True,
        snapshot_prefix="s",
        snapshot_format="HDF5",
    )
    assert str(only_finding().culprit).startswith("snapshot_format (solver.prototxt:")


def test_a_loss_is_known_by_its_weight_and_may_be_zero(job, check):
    loss = layer("cost", "Reduction", "score", body="loss_weight: 1 reduction_param { coeff: 0 }")
    tiny.write(job, tiny.classifier(loss=loss + layer("unused", "Silence", "label", ())))
    [finding] = [each for each in check().findings if "passed no gradient" in each.cause]
    assert (finding.culprit.layer, finding.advice) == ("cost", True)
