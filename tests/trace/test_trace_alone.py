"""Alone, `trace` names where a job's numbers first go wrong, and why."""

import numpy as np
import pytest

from caffe_faults.commands.trace.request import InputFile
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import dense, hdf5_feed, image_feed, inputs, layer, lmdb_feed, relu

LOG = layer("log", "Log", "x", "h")
COPY = layer("copy", "Power", "x", "h")


def place(event):
    record = event.record and event.record.number
    return event.cause, event.iteration, event.layer and event.layer.name, event.direction, record


def test_a_sound_job_gives_its_ranges_and_nothing_else(job, trace):
    found = trace()
    assert (found.event, found.report.findings) == (None, [])
    assert found.iterations == {"first": 0, "before": 1, "last": 2}
    assert [loss for _, loss in found.losses] == pytest.approx(job.train().losses[:3], rel=1e-4)
    conv, rectified = (row.ranges["last"]["values"] for row in found.layers[1:3])
    assert conv[0] < 0 == rectified[0]  # though they share a blob


@pytest.mark.parametrize("build", ["conda", "source-py27"])
def test_a_bad_record_is_named(regression, trace, managed, build):
    regression(LOG, {42: 0})
    found = trace(target=managed(build))
    assert place(found.event) == ("record", 10, "log", "forward", 42)
    (finding,) = found.report.findings
    assert (finding.culprit.layer, finding.inferred) == ("log", False)
    assert finding.culprit.record == "record 42 (file train.h5, row 42)"
    low, high = found.layers[1].ranges["before"]["values"]
    assert 0 < low < high < np.log(2)


def test_the_record_may_be_in_an_early_batch_of_a_step(regression, trace):
    regression(LOG, {25: 0}, iter_size=3)
    assert place(trace().event) == ("record", 2, "log", "forward", 25)


def test_the_record_is_found_among_shuffled_rows(regression, trace):
    regression(LOG, {42: 0}, more="shuffle: true")
    assert trace().event.record.number == 42


@pytest.mark.parametrize("kind", ["database", "shuffled list"])
def test_a_black_picture_is_named(job, trace, kind):
    images, labels = tiny.pictures(30)
    images = np.maximum(images, 129)
    images[17] = 128
    job.lmdb("spoilt_lmdb", images, labels)
    paths = tiny.picture_files(job, images)
    job.write("list.txt", "".join(f"{path} {n % 3}\n" for n, path in enumerate(paths)))
    listed = image_feed("list.txt", more="shuffle: true").replace("128", "128 mirror: true")
    feed = lmdb_feed("spoilt_lmdb") if kind == "database" else listed
    job.net(tiny.classifier(feed, layer("conv1", "Log", "data")))
    job.solver(base_lr=1e-4)
    name = "key 00000017" if kind == "database" else "line 18: 'pictures/17.png 2'"
    assert str(trace().event.record) == f"record 17 ({name})"


def test_a_sum_that_overflows_still_gives_the_record(regression, trace):
    regression(COPY, {13: 1e25})
    assert place(trace().event) == ("record", 3, "loss", "forward", 13)


def test_a_huge_record_is_blamed_for_the_divergence_that_follows(regression, trace):
    regression(COPY, {13: 1e7}, max_iter=100)
    event = trace().event
    assert (event.cause, event.record.number) == ("outlier", 13)
    assert event.iteration > 3


def test_a_diverging_rate_blames_no_record(regression, trace):
    regression(COPY, base_lr=5)
    found = trace()
    assert (found.event.cause, found.event.record) == ("rate", None)
    (finding,) = found.report.findings
    assert (finding.fault, finding.culprit.field) == ("learning-rate-diverges", "base_lr")


def test_a_loss_that_runs_away_and_stays_finite_is_found(regression, trace):
    regression(COPY, base_lr=0.23, max_iter=120)
    found = trace()
    assert (found.event.cause, found.event.layer) == ("rate", None)
    assert np.isfinite(found.losses).all()


def test_units_that_a_rate_has_killed_get_advice(regression, trace):
    filler = 'weight_filler { type: "constant" value: 2 }'
    regression(dense("h", "x", 1, filler) + relu("h"), base_lr=0.3, random_seed=1)
    (finding,) = trace().report.findings
    assert (finding.culprit.layer, finding.advice) == ("h_relu", True)


def test_an_infinity_that_does_no_harm_gets_advice(regression, trace):
    regression(layer("log", "Log", "x") + layer("tanh", "TanH", "log", "h"), {7: 0}, max_iter=2)
    (finding,) = trace().report.findings
    assert (finding.culprit.layer, finding.advice) == ("log", True)


@pytest.fixture
def masked(job):
    """Writes a job whose softmax has -inf in every row. `spoil` may change x and the mask."""

    def write(spoil=lambda x, mask: None, **solver):
        random = np.random.RandomState(0)
        x, mask = random.randn(64, 4), np.tile([0, 0, 0, -np.inf], (64, 1))
        spoil(x, mask)
        job.hdf5("train", x=x, mask=mask, y=random.randn(64, 1))
        layers = [layer("add", "Eltwise", ("x", "mask")), layer("soft", "Softmax", "add")]
        layers += [dense("fc", "soft", 1), layer("loss", "EuclideanLoss", ("fc", "y"))]
        job.net(hdf5_feed(batch=8, tops=("x", "mask", "y")), *layers)
        job.solver(**{"base_lr": 0.01, "max_iter": 100, "momentum": None, **solver})

    return write


def test_a_mask_takes_no_blame(masked, trace):
    masked()
    assert trace().status == trace(model="net.prototxt").status == 0
    masked(base_lr=10)
    assert trace().event.cause == "rate"


@pytest.mark.parametrize("value", [-np.inf, -1e9])
def test_a_mask_in_a_few_records_is_no_outlier(masked, trace, value):
    masked(lambda x, mask: x[::5, 0].fill(value), base_lr=10)
    assert trace().event.cause == "rate"


@pytest.mark.parametrize("record", [3, 42])
def test_a_bad_record_is_found_beside_a_mask(masked, trace, record):
    masked(lambda x, mask: x[record].fill(np.nan))
    assert place(trace().event) == ("record", record // 8, "feed", "forward", record)
    masked(lambda x, mask: mask[record].fill(-np.inf))
    assert place(trace().event) == ("record", record // 8, "soft", "forward", record)


def test_a_mask_among_the_weights_takes_no_blame(job, regression, trace):
    bias = layer("mask", "Bias", "x", body="param { lr_mult: 0 }")
    regression(bias + layer("h", "Softmax", "mask"), weight_decay=None)
    job.model("mask", mask=[np.array([0, 0, 0, -np.inf])])
    assert trace(weights="mask").status == 0


def test_a_record_that_overflows_a_batchs_variance_is_named(regression, trace):
    regression(layer("h", "BatchNorm", "x"), {14: 1e30})
    assert place(trace().event) == ("record", 3, "h", "forward", 14)


SOFT = layer("prob", "Softmax", "fc")
SOFTMAX_LOSS = layer("loss", "SoftmaxWithLoss", ("fc", "label"))
TINY = 'weight_filler { type: "gaussian" std: 0.0001 }'


@pytest.fixture
def raw_pixels(job):
    def write(loss=SOFTMAX_LOSS, classes=100, filler=TINY, scale=255, **solver):
        random = np.random.RandomState(0)
        job.hdf5("train", data=scale * random.rand(400, 8), label=random.randint(classes, size=400))
        job.net(hdf5_feed(batch=8), dense("fc", "data", classes, filler), loss)
        job.solver(**{"base_lr": 1, "max_iter": 100, "momentum": None, **solver})

    return write


@pytest.mark.parametrize(
    ("settings", "limit"),
    [
        ({}, 87.3365),
        ({"classes": 2}, 87.3365),
        ({"max_iter": 8}, 87.3365),
        ({"loss": SOFTMAX_LOSS.replace("}", "loss_weight: 0.01 }"), "base_lr": 100}, 87.3365),
        (
            {"loss": SOFTMAX_LOSS + SOFT + layer("b", "Reduction", "prob", body="loss_weight: 99")},
            87.3365,
        ),
        ({"loss": SOFT + layer("loss", "MultinomialLogisticLoss", ("prob", "label"))}, 46.0517),
    ],
)
def test_a_loss_that_a_rate_has_driven_to_its_clamp_is_found(raw_pixels, trace, settings, limit):
    raw_pixels(**settings)
    found = trace()
    assert (found.event.cause, found.event.clamped.name) == ("rate", "loss")
    assert f"stuck at {limit}" in found.report.findings[0].cause


@pytest.mark.parametrize(
    ("build", "job_flag"), [("source-py27", {}), ("conda", {"model": "net.prototxt"})]
)
def test_a_loss_that_starts_at_its_clamp_is_not_the_rates(
    raw_pixels, trace, managed, build, job_flag
):
    raw_pixels(filler='weight_filler { type: "gaussian" std: 1 }', base_lr=1e-9, max_iter=10**9)
    found = trace(target=managed(build), **job_flag)
    assert (found.event.cause, found.event.iteration, found.status) == ("net", 0, 1)


def test_a_loss_of_unknown_code_is_known_by_its_clamp(raw_pixels, trace):
    body = "power_param { scale: 0 shift: 16.118096 } loss_weight: 0.1"
    raw_pixels(layer("sum", "Reduction", "fc") + layer("own", "Power", "sum", body=body))
    assert trace().event.clamped.name == "own"


def test_a_high_loss_that_is_not_at_a_clamp_is_no_finding(raw_pixels, trace):
    unsummed = SOFTMAX_LOSS.replace("}", "loss_param { normalization: NONE } }")
    raw_pixels(unsummed, classes=10000, scale=1, base_lr=0.01, max_iter=20)
    assert trace().report.findings == []


def test_a_short_run_that_has_diverged_is_found(regression, trace):
    regression(COPY, base_lr=5, max_iter=8)
    assert trace().event.cause == "rate"


def test_one_input_cannot_tell_the_net_from_the_input(job, trace):
    job.net(inputs(x=(1, 2)), LOG)
    job.array("x.npy", np.array([[1, -1]]))
    found = trace(model="net.prototxt", inputs=(InputFile(None, job.path("x.npy")),))
    assert found.report.findings[0].inferred


def test_the_seed_is_the_solvers_too(trace):
    assert trace(seed=2).losses == trace(seed=2).losses != trace(seed=3).losses


def test_a_job_with_nothing_left_to_train_takes_no_step(regression, trace):
    regression(COPY, lr_policy="poly", power=0.5, max_iter=0)
    assert trace().event is None


def test_a_bad_gradient_is_found_in_the_backward_pass(regression, trace):
    root = layer("root", "Power", "a", "h", "power_param { power: 0.5 }")
    regression(dense("a", "x", 8) + relu("a") + root)
    found = trace()
    assert place(found.event)[:4] == ("net", 0, "root", "backward")
    assert found.report.findings[0].fault == "power-gradient-nan-at-zero"


def test_layers_in_place_are_told_apart(regression, trace):
    negate = layer("negate", "Power", "h", "h", "power_param { scale: -1 }")
    regression(COPY + negate + layer("log", "Log", "h", "h") + relu("h"))
    assert place(trace().event)[:4] == ("net", 0, "log", "forward")


def test_an_update_that_is_not_finite_is_the_solvers(regression, trace):
    regression(COPY + layer("dead", "Threshold", "h", "h", "threshold_param { threshold: 9 }"),
               type="AdaGrad", delta=0)  # fmt: skip
    assert place(trace().event) == ("update", 0, "fc", "update", None)


def test_bad_weights_are_found_before_any_input_is_blamed(job, trace):
    job.net(inputs(data=(1, 2)), dense("fc", "data", 1))
    job.model("bad.caffemodel", fc=[np.array([[1, np.nan]]), np.zeros(1)])
    found = trace(model="net.prototxt", weights="bad.caffemodel")
    assert place(found.event) == ("weights", 0, "fc", "weights", None)


def test_a_model_is_watched_batch_after_batch(regression, trace):
    regression(LOG, {42: -1})
    assert place(trace(model="net.prototxt").event) == ("record", 10, "log", "forward", 42)
    assert trace(model="net.prototxt", iterations=10).event is None


def test_a_long_run_keeps_few_losses(regression, trace):
    regression(LOG, max_iter=2000)
    kept = [iteration for iteration, _ in trace().losses]
    assert len(kept) < 460
    assert (kept[0], kept[-50:]) == (0, list(range(1950, 2000)))


def test_a_job_that_dies_is_explained(job, trace):
    job.net(tiny.classifier(lmdb_feed("missing_lmdb")))
    found = trace()
    assert not found.report.complete
    assert found.report.findings[0].culprit.field == "data_param.source"


def test_the_users_files_are_not_written_to(job, trace, managed):
    kept = layer(
        "keep", "HDF5Output", ("data", "label"), (), 'hdf5_output_param { file_name: "o" }'
    )
    tiny.write(job, tiny.classifier() + kept, max_iter=3, snapshot=1, snapshot_prefix="snap")
    job.write("o", "mine")

    def contents():
        return {p: (p.stat().st_mtime_ns, p.stat().st_size) for p in job.folder.rglob("*")}

    before = contents()
    assert trace().report.findings == trace(managed("source")).report.findings == []
    assert contents() == before
