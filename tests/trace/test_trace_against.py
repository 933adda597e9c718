"""`--against` names the layer at fault, and no other."""

import numpy as np
import pytest

from caffe_faults.commands.trace.request import InputFile
from caffe_faults.commands.trace.timing import is_slower
from caffe_faults.commands.trace.trace import OpenCv, OwnGpu
from caffe_faults.errors import CannotRun
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, inputs, layer, pool, python_layer, relu

MODEL = {"model": "net.prototxt"}
# Conda's Python is 3, and source-py27's is 2.
BY_PYTHON = """
    import random, sys, time
    import caffe

    OLD = sys.version_info[0] == 2

    class Same(caffe.Layer):
        def setup(self, bottom, top):
            pass
        def reshape(self, bottom, top):
            top[0].reshape(*bottom[0].data.shape)
        def forward(self, bottom, top):
            top[0].data[...] = bottom[0].data

    class Coin(Same):
        def forward(self, bottom, top):
            top[0].data[...] = bottom[0].data * random.SystemRandom().random()

    class Slow(Same):
        def forward(self, bottom, top):
            Same.forward(self, bottom, top)
            sum(x for x in range(100000 * OLD))

    class Narrow(Same):
        def reshape(self, bottom, top):
            top[0].reshape(2, 4 - OLD)
        def forward(self, bottom, top):
            top[0].data[...] = 1

    class Dies(Same):
        def forward(self, bottom, top):
            1 // (not OLD)
"""

FORMULA = """
    import caffe
    import numpy as np

    class Formula(caffe.Layer):
        def setup(self, bottom, top):
            self.y, _, self.dx = open("formulas.txt").read().partition("; ")
        def reshape(self, bottom, top):
            top[0].reshape(*bottom[0].data.shape)
        def forward(self, bottom, top):
            top[0].data[...] = eval(self.y, {"np": np, "x": bottom[0].data})
        def backward(self, top, propagate_down, bottom):
            bottom[0].diff[...] = eval(self.dx, {"dy": top[0].diff})
"""
OWN = python_layer("own", "formula.Formula", "data")


def blamed(found):
    return [finding.culprit.layer for finding in found.report.findings]


@pytest.fixture
def by_python(job, trace, managed):
    def run(name, after="", **flags):
        job.write("sides.py", BY_PYTHON)
        job.net(inputs(data=(2, 4)), python_layer("own", f"sides.{name}", "data"), after)
        return trace(managed("source-py27"), **MODEL, **flags)

    return run


@pytest.mark.parametrize("side", ["source-py27", "emulated-gpu", "emulated-cudnn"])
def test_sound_builds_agree_on_a_net_with_every_kind_of_randomness(job, trace, managed, side):
    feed = tiny.lmdb_feed(transform="scale: 0.01 crop_size: 7 mirror: true")
    hidden = [
        conv("a", "data", 6),
        layer("norm", "BatchNorm", "a", "a"),
        layer("scale", "Scale", "a", "a", "scale_param { bias_term: true }"),
        relu("a"),
        pool("max", "a", 3, 1, 1),
        layer("lrn", "LRN", "a", body="lrn_param { local_size: 3 }"),
        layer("conv1", "Eltwise", ("max", "lrn")),
        layer("drop", "Dropout", "conv1", "conv1"),
    ]
    tiny.write(job, tiny.classifier(feed, "".join(hidden)), iter_size=2)
    other = managed(side)
    found = trace(other) if side == "source-py27" else trace(OwnGpu(), other)
    assert found.report.findings == []
    assert all({"forward", "backward", "inherited"} <= row.gaps.keys() for row in found.layers)


@pytest.mark.parametrize(
    ("change", "kind"), [({"ahead": 2.01}, "forward"), ({"back": 3}, "backward")]
)
def test_the_layer_at_fault_is_told_from_its_heirs(job, trace, gains, tmp_path, change, kind):
    gain = python_layer("gain", "gain.Gain", "conv1", "conv1")
    tiny.write(job, tiny.classifier(hidden=conv("conv1", "data") + gain + relu("conv1")))
    gains()
    trace(save=tmp_path / "kept")
    assert blamed(trace(tmp_path / "kept")) == []
    gains(**change)
    found = trace(tmp_path / "kept")
    assert blamed(found) == ["gain"]
    gap = found.layers[1].gaps[kind]
    assert gap.seen == pytest.approx(gap.wanted * next(iter(change.values())) / 2)
    assert found.layers[2].gaps["inherited"].differs == (kind == "forward")
    assert blamed(trace(tmp_path / "kept", rtol=0.6)) == []


@pytest.fixture
def changed(job, trace, tmp_path):
    """Saves a trace of a layer with one pair of formulas, "y; dx", and compares another."""

    def run(before, after, net=None, **flags):
        job.write("formula.py", FORMULA)
        job.net(net or inputs(data=(1, 4)) + OWN)
        job.write("formulas.txt", before)
        flags = flags or MODEL
        trace(save=tmp_path / "kept", **flags)
        job.write("formulas.txt", after)
        return trace(tmp_path / "kept", **flags)

    return run


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[1e4, -0.05, 0, 0]", "[1e4, 0.04, 0.09, 0]"),
        ("[-1e9, 1, 2, 3]", "[-1e9, 1, 2, 3.01]"),
        ("[-np.inf, 1, 2, 3]", "[-np.inf, 1, 2, 3.01]"),
        ("[np.nan, 1, 2, 3]", "[np.nan, 1, 2, 3.01]"),
        ("1e-8 * x", "2e-8 * x"),
        ("np.sqrt(-abs(x))", "np.sqrt(abs(x))"),
        ("x * np.random.rand(4)", "x * np.random.rand(4) * 1.01"),
    ],
)
def test_nothing_beside_a_wrong_value_hides_it(changed, before, after):
    assert blamed(changed(before, after)) == ["own"]


def test_equal_infinities_agree_and_nan_does_not(changed):
    assert changed(*["[-np.inf, 1, 2, 3]"] * 2).status == 0
    found = changed(*["[np.nan, 1, 2, 3]"] * 2, inputs(data=(1, 4)) + OWN + relu("own"))
    assert (found.status, [row.not_compared for row in found.layers]) == (2, ["nan", "nan"])
    assert found.verdict.startswith("No verdict: own, own_relu could not be compared")


@pytest.mark.parametrize("first", [layer("h", "Power", "data"), dense("h", "data", 16)])
def test_values_are_found_on_which_a_root_can_be_compared(job, trace, first):
    root = layer("root", "Power", "h", body="power_param { power: 0.5 }")
    job.net(inputs(data=(1, 16)), first, root, dense("fc", "root", 16, "transpose: true"))
    assert blamed(trace(OpenCv(), **MODEL)) == ["fc"]
    assert trace(job.target, **MODEL).status == 0


def test_negative_inputs_are_still_tried_beside_a_root(changed):
    net = inputs(data=(4, 4)) + OWN + layer("log", "Log", "data")
    assert blamed(changed("x", "abs(x)", net)) == ["own"]


def test_a_backward_pass_that_gets_no_gradient_is_given_one(job, changed):
    shut = layer("shut", "Power", "own", body="power_param { scale: 0 }")
    loss = layer("loss", "EuclideanLoss", ("shut", "data"))
    net = inputs(data=(2, 4)) + dense("fc", "data", 4) + OWN.replace('"data"', '"fc"') + shut + loss
    assert blamed(changed("x; dy", "x; 2 * dy", net, solver="solver.prototxt")) == ["own"]


def test_a_verdict_on_a_model_claims_only_the_forward_pass(changed):
    assert changed("x; dy", "x; 2 * dy").verdict.endswith("No backward pass was run.")


def test_each_batch_is_drawn_anew(job, trace, tmp_path):
    job.net(inputs(data=(6, 4)), dense("fc", "data"))
    trace(save=tmp_path / "kept", iterations=2, batch=3, **MODEL)
    first, second = (np.load(tmp_path / "kept")[f"{n}-fed-0"] for n in range(2))
    assert first.shape == second.shape == (3, 4)
    assert not np.array_equal(first, second)


def test_a_batch_that_cannot_be_applied_is_refused(job, trace):
    job.net(inputs(data=(6, 4)), dense("fc", "data"))
    job.array("x.npy", np.ones((6, 4)))
    with pytest.raises(CannotRun, match="--batch 3 cannot be applied"):
        trace(job.target, batch=3, inputs=(InputFile(None, job.path("x.npy")),), **MODEL)


def test_a_recurrent_layer_gets_markers_that_it_can_take(job, trace, managed):
    lstm = layer("lstm", "LSTM", ("data", "goes_on"), body="recurrent_param { num_output: 3 }")
    loss = layer("loss", "EuclideanLoss", ("lstm", "y"))
    job.net(inputs(data=(3, 2, 4), goes_on=(3, 2), y=(3, 2, 3)), lstm, loss)
    assert blamed(trace(OwnGpu(), managed("emulated-gpu"))) == []


def test_a_known_bug_is_named_with_its_setting(job, trace, managed):
    job.net(inputs(data=(1, 5)), dense("fc", "data", 3, "transpose: true"), relu("fc"))
    (finding,) = trace(OwnGpu(), managed("emulated-gpu"), **MODEL).report.findings
    assert finding.fault == "inner-product-transpose-gpu"
    assert (finding.culprit.layer, finding.culprit.field) == ("fc", "inner_product_param.transpose")


def test_a_random_layer_of_the_users_is_neither_a_difference_nor_a_pass(job, trace):
    job.write("sides.py", BY_PYTHON)
    job.net(inputs(data=(2, 4)), python_layer("own", "sides.Coin", "data"), dense("fc", "own"))
    found = trace(job.target, **MODEL)
    assert (blamed(found), found.status) == ([], 2)
    assert [row.not_compared for row in found.layers] == ["random", None]


@pytest.mark.parametrize("after", [dense("fc", "own"), layer("sum", "Eltwise", ("own", "data"))])
def test_another_shape_is_blamed_where_it_starts(by_python, after):
    (finding,) = by_python("Narrow", after).report.findings
    assert finding.culprit.layer == "own"
    assert "2x3 on source-py27, and 2x4 on conda" in finding.cause


def test_a_death_on_one_side_is_a_finding(by_python):
    (finding,) = by_python("Dies").report.findings
    assert finding.culprit.layer == "own"
    assert "runs on conda, and not on source-py27" in finding.cause


def test_a_slow_layer_is_flagged(by_python):
    found = by_python("Slow", dense("fc", "own"), time=True)
    assert blamed(found) == ["own"]
    assert all(len(row.times) == 2 for row in found.layers)


def test_a_slowdown_must_stand_clear_of_the_noise():
    steady = [1.0, 1.01, 0.99, 1.0, 1.02, 1.0]
    assert is_slower([1.5 * each for each in steady], steady, whole_net=10)
    assert not is_slower([1.1, 1.2, 1.5, 1.6, 2.0, 2.2], steady, whole_net=10)
    assert not is_slower([1.5 * each for each in steady], steady, whole_net=1000)


def test_what_one_side_lacks_is_named(job, trace, own_target):
    job.net(inputs(data=(1, 2)), layer("own", "Gain", "data"))
    with pytest.raises(CannotRun, match=r"conda has no Gain layer, which layer own \(net"):
        trace(job.target, own_target, **MODEL)
    job.net(inputs(data=(1, 2)), layer("own", "ReLU", "data", body="gain_param {}"))
    with pytest.raises(CannotRun, match=r"conda cannot read layer own .*gain_param"):
        trace(job.target, own_target, **MODEL)


def test_no_gpu_is_refused(trace):
    with pytest.raises(CannotRun, match="conda has none"):
        trace(OwnGpu())


def test_opencv_is_told_where_it_parts_from_caffe(job, trace):
    dilated = "convolution_param { num_output: 2 kernel_size: 3 dilation: 2 }"
    job.net(
        inputs(data=(1, 3, 8, 8)),
        conv("conv", "data") + relu("conv") + pool("pool", "conv"),
        layer("plain", "LRN", "pool", body="lrn_param { local_size: 3 alpha: 1 }"),
        layer("k", "LRN", "plain", body="lrn_param { local_size: 3 alpha: 1 k: 2 }"),
        dense("fc", "k", 4) + dense("turned", "fc", 4, "transpose: true"),
        layer("prob", "Softmax", "turned"),
        layer("up", "Deconvolution", "data", body=dilated),
    )
    found = trace(OpenCv(), **MODEL)
    assert [finding.culprit.field for finding in found.report.findings] == [
        "lrn_param.k",
        "inner_product_param.transpose",
        "convolution_param.dilation",
    ]


@pytest.mark.parametrize(("blob", "top"), [("data", "data"), ("tanh", "tanh"), ("tanh", "more")])
def test_opencv_is_given_the_rules_that_it_ignores(job, trace, blob, top):
    twice = layer("twice", "Power", blob, top, "power_param { scale: 2 } include { phase: TRAIN }")
    layers = [twice, layer("tanh", "TanH", "data")]
    job.net(inputs(data=(2, 4, 6, 6)), *(layers if blob == "data" else layers[::-1]))
    (finding,) = trace(OpenCv(), **MODEL).report.findings
    assert "Remove twice from the file" in finding.fix


def test_opencv_is_given_the_users_weights_file(job, trace):
    import h5py

    job.net(inputs(data=(2, 4)), dense("fc", "data"), dense("more", "fc"))
    weights = {"fc": [np.ones((3, 4)), np.ones(3)], "more": [np.ones((3, 3)), np.ones(3)]}
    job.model("whole", **weights)
    assert trace(OpenCv(), weights="whole", **MODEL).status == 0
    job.model("part", fc=weights["fc"])
    with h5py.File(job.path("whole.h5"), "w") as file:
        for name, arrays in weights.items():
            file[f"data/{name}/0"], file[f"data/{name}/1"] = arrays
    for name, fix in (("part", "has nothing for more"), ("whole.h5", "no HDF5 weights")):
        (finding,) = trace(OpenCv(), weights=name, **MODEL).report.findings
        assert fix in finding.fix


def test_opencv_agrees_on_a_plain_net_and_names_a_layer_that_it_lacks(job, trace):
    net = inputs(data=(2, 3, 8, 8)) + conv("a", "data") + relu("a")
    net += layer("halves", "Slice", "a", ("b", "c")) + dense("fc", "b")
    job.net(net, layer("hush", "Silence", "c", ()))
    assert blamed(trace(OpenCv(), **MODEL)) == []
    job.net(net, layer("top", "Threshold", "fc"))
    with pytest.raises(CannotRun, match="cannot run the Threshold layer top"):
        trace(OpenCv(), **MODEL)
