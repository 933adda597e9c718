"""Sizes, weights and memory."""

import json
import re

import numpy as np
import pytest

from caffe_faults.job.bench import Bench
from caffe_faults.nets import classics, tiny
from caffe_faults.nets.layers import (
    conv,
    dense,
    inputs,
    layer,
    lmdb_feed,
    pool,
    python_layer,
    relu,
    softmax_loss,
)
from caffe_faults.targets.target import Target


def pretrain(job, **solver):
    job.solver(max_iter=2, snapshot_after_train=True, snapshot_prefix="base", **solver)
    job.train()
    job.solver(max_iter=3)


@pytest.mark.parametrize(
    ("net", "culprit", "smallest"),
    [(classics.alexnet(), "pool5", 39), (classics.googlenet(), "loss1/ave_pool", 223)],
    ids=["alexnet", "googlenet"],
)
def test_the_smallest_input_is_given(job, only_finding, net, culprit, smallest):
    job.lmdb("train_lmdb", *tiny.pictures(size=32))
    job.net(lmdb_feed(), net)
    finding = only_finding()
    assert str(finding.culprit).startswith(f"layer {culprit} (net.prototxt:")
    assert f"sets up is {smallest}x{smallest}." in finding.fix


@pytest.mark.parametrize("suffix", ["", ".h5"])
def test_loaded_and_skipped_weights_are_listed(job, check, line_of, suffix):
    pretrain(job, snapshot_format="HDF5" if suffix else None)
    job.net(tiny.classifier(score=dense("fresh", "conv1"), loss=softmax_loss("fresh")))
    weights = f"base_iter_2.caffemodel{suffix}"
    tuning = check(weights=weights)
    assert tuning.findings == []
    assert {
        f"Loaded from {weights}, 1 layer: conv1.",
        f"Not in {weights}: fresh.",
        "Skipped, as the net has no such layer: score.",
    } <= set(tuning.checked)
    (finding,) = check(model="net.prototxt", weights=weights).findings
    assert (str(finding.culprit), finding.fix) == (
        f"layer fresh, name ({line_of('fresh')})",
        "Name it score.",
    )


@pytest.mark.parametrize("value", [np.nan, -np.inf])
@pytest.mark.parametrize("flags", [{}, {"model": "net.prototxt"}], ids=["train", "test"])
def test_one_weight_that_is_not_finite_is_found(job, check, flags, value):
    job.net(lmdb_feed(), dense("score", "data"), softmax_loss())
    job.model("m.caffemodel", score=[np.zeros((3, 192)), np.array([0, value, 0])])
    report = check(weights="m.caffemodel", **flags)
    (finding,) = report.findings
    assert finding.culprit.layer == "score" and "from m.caffemodel" in finding.cause
    assert "did not finish: weights, settings, memory, data, trial" in report.not_checked[-1]


def test_a_snapshot_at_the_end_trains_nothing(job, check):
    pretrain(job)
    assert check(snapshot="base_iter_2.solverstate").findings == []
    job.solver(max_iter=2)
    (finding,) = check(snapshot="base_iter_2.solverstate").findings
    assert str(finding.culprit).startswith("max_iter (solver.prototxt:")


def test_a_test_layer_that_is_never_trained_is_found(job, only_finding):
    job.net(tiny.classifier(score=dense("other", "conv1"), loss=softmax_loss("other")), name="t")
    job.solver(net=None, train_net="net.prototxt", test_net="t", test_iter=1, test_interval=9)
    assert str(only_finding().culprit).startswith("layer other, name (t:")


def test_the_memory_estimate_is_near_the_real_peak_and_its_advice_fits(job, check, line_of):
    def write(batch, iter_size):
        hidden = conv("conv0", "data", 32, 1) + relu("conv0") + pool("conv1", "conv0", 8, 8)
        job.net(tiny.classifier(lmdb_feed(batch=batch), hidden))
        job.solver(max_iter=1, iter_size=iter_size, base_lr=0.001)

    job.lmdb("train_lmdb", *tiny.pictures(size=128))
    write(30, 2)
    budget = 80 << 20
    (finding,) = check(memory=budget).findings
    assert finding.fault == "oom-kill"
    assert str(finding.culprit) == f"layer feed, data_param.batch_size ({line_of('batch_size')})"
    estimate = int(re.search(r"needs about (\d+) MiB", finding.cause)[1]) << 20
    assert estimate == pytest.approx(job.train(memory_budget=1 << 40).memory_growth, rel=0.2)

    batch, iter_size = map(
        int, re.search(r"batch_size (\d+) .* iter_size (\d+)", finding.fix).groups()
    )
    assert batch > 1 and batch * iter_size == 60
    write(batch, iter_size)
    assert job.train(memory_budget=budget, may_fail=True).ok


INPUT_LAYER = layer("in", "Input", (), "data", "input_param { shape { dim: %d dim: 262144 } }")


@pytest.mark.parametrize(
    "feed", [lambda n: inputs(data=(n, 1 << 18)), INPUT_LAYER.__mod__], ids=["header", "layer"]
)
def test_a_deployed_net_is_told_the_largest_batch_that_fits(job, check, feed):
    """A sample takes 2 MiB: 1 in each of two blobs."""

    def fixes(batch):
        job.net(feed(batch), layer("out", "TanH", "data"))
        return [each.fix for each in check(model="net.prototxt", memory=15 << 20).findings]

    assert "first dim) of 7 in the net" in fixes(10)[0]
    assert fixes(8) and not fixes(7)


@pytest.mark.parametrize("frozen", [False, True])
def test_a_smaller_batch_comes_with_a_warning_where_batchnorm_feels_it(job, check, frozen):
    settings = "batch_norm_param { use_global_stats: true }" if frozen else ""
    hidden = conv("conv0", "data", 2000, 1) + layer("conv1", "BatchNorm", "conv0", body=settings)
    job.net(tiny.classifier(hidden=hidden))
    (fix,) = [each.fix for each in check(memory=16 << 20).findings if each.fault == "oom-kill"]
    assert "iter_size" in fix and ("BatchNorm (conv1)" in fix) != frozen


@pytest.mark.parametrize(("shared", "fault"), [(True, "oom-kill"), (False, "gpu-out-of-memory")])
def test_a_gpu_that_may_share_memory_is_judged_by_the_hosts(job, check, monkeypatch, shared, fault):
    monkeypatch.setattr(Target, "gpu_may_share_memory", shared)
    monkeypatch.setattr("caffe_faults.job.opening.planning.choose_gpus", lambda *_: (0,))
    run = Bench.run  # only the judgement is under test, so Caffe stays on the CPU
    monkeypatch.setattr(
        Bench,
        "run",
        lambda bench, call, gpus=(), *more, **task: run(bench, call, (), *more, **task),
    )
    assert [finding.fault for finding in check(memory=1024).findings] == [fault]


def test_the_command_says_what_it_left_out(cli, tmp_path):
    (tmp_path / "net.prototxt").write_text(inputs(data=(1, 2)) + relu("data"))
    result = cli("check", "--caffe=conda", "--model=net.prototxt", "--json=found.json")
    left_out = json.loads((tmp_path / "found.json").read_text())["not_checked"]
    assert "What the net does after 2 batches." in left_out
    assert "\n  ".join(["Not checked:", *left_out]) in result.out


HUNGRY = """
    import caffe

    class Hungry(caffe.Layer):
        def setup(self, bottom, top): pass
        def reshape(self, bottom, top): pass
        def forward(self, bottom, top):
            self.kept = b"x" * %d
            open("ran", "w").close()
"""


@pytest.mark.parametrize(
    ("floats", "hidden_bytes"), [(20 << 20, 0), (1, 1 << 30)], ids=["foreseen", "unforeseen"]
)
def test_no_trial_goes_beyond_the_allowance(job, check, floats, hidden_bytes):
    job.write("hungry.py", HUNGRY % hidden_bytes)
    job.net(inputs(data=(1, floats)), python_layer("it", "hungry.Hungry", "data", ()))
    report = check(model="net.prototxt", memory=70 << 20)
    assert [finding.fault for finding in report.findings] == ["oom-kill"]
    assert not report.complete and not job.path("ran").exists()


def test_a_batch_too_large_to_set_up_still_gets_advice(job, check, monkeypatch):
    for module in ("job.bench", "commands.check.setup.memory"):
        monkeypatch.setattr(f"caffe_faults.{module}.available_memory", lambda: 50 << 20)
    # Set-up fills a float for each sample, the bias multiplier. Blobs are touched only later.
    job.lmdb("dots", np.zeros((3, 1, 1, 1), np.uint8), [0, 1, 2])
    job.net(lmdb_feed("dots", batch=20_000_000), dense("score", "data"), softmax_loss())
    report = check()
    assert not report.complete
    assert [finding.fault for finding in report.findings] == ["oom-kill"]
    assert "iter_size" in report.findings[0].fix
