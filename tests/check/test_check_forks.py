"""`check` on jobs that use a fork's own layers and records (tests/forks/own_fork)."""

import numpy as np
import pytest
from sample_logs import explain_text

from caffe_faults.catalogue.experiment.job import Job
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, hdf5_feed, layer, python_layer, softmax_loss

BOXED_FEED = layer(
    "feed", "BoxedData", (), ("data", "label"), 'data_param { source: "boxes" backend: LMDB }'
)
ROI_FEED = """
import caffe

class Feed(caffe.Layer):
    def setup(self, bottom, top):
        self.give(top, 1)
    def reshape(self, bottom, top):
        pass
    def forward(self, bottom, top):
        self.give(top, 2)
        top[0].data.flat = range(-64, 64)
        top[1].data[...] = [[0, 0, 0, 3, 3], [{picture}, 1, 1, 2, 2]]
        top[2].data[...] = [0, 1]
    def give(self, top, pictures):
        for number, shape in enumerate([(pictures, 1, 8, 8), (2, 5), (2,)]):
            top[number].reshape(*shape)
"""


@pytest.fixture
def job(own_target, tmp_path):
    return Job(tmp_path, own_target, "cpu")


def detector(job, second_box=2, classes=3):
    records = []
    for number in range(200):
        record = job.target.schema.message("BoxedDatum")()
        record.datum.ParseFromString(job.datum(tiny.pictures(1, seed=number)[0][0]))
        for label in [1, second_box if number == 150 else 2][: (number + 2) % 3]:
            record.box.add(box_label=label)
        records.append(record.SerializeToString())
    job.lmdb_records("boxes", records)
    settings = f"box_loss_param {{\nnum_classes: {classes}\n}}"
    loss = layer("loss", "BoxLoss", ("score", "label"), body=settings)
    job.net(BOXED_FEED, dense("score", "data"), loss)
    job.solver(max_iter=3, base_lr=0.001)


def regions(job, picture=1, feed=None, between="", mode="GPU"):
    images, labels = tiny.pictures(40)
    rois = np.tile([[0, 0, 0, 3, 3], [1, 2, 2, 7, 5]], (20, 1))
    rois[7, 0] = picture
    job.hdf5("train", data=tiny.scaled(images), rois=rois, label=labels)
    rois = "moved" if between else "rois"
    job.net(
        feed or hdf5_feed(batch=2, tops=("data", "rois", "label")),
        conv("map", "data", 8, pad=1) + between,
        layer("pooled", "RoiMean", ("map", rois), body="roi_mean_param { cells: 1 }"),
        dense("score", "pooled") + softmax_loss(),
    )
    job.solver(max_iter=3, base_lr=1e-5, solver_mode=mode)


def failures(report):
    return [finding for finding in report.findings if not finding.advice]


@pytest.mark.parametrize("write", [detector, regions])
def test_a_sound_job_has_no_finding(job, check, write):
    write(job)
    assert failures(check()) == []


@pytest.mark.parametrize("label", [7, 0])
def test_a_box_label_inside_a_forks_record_is_found(job, only_finding, label):
    detector(job, second_box=label)
    finding = only_finding()
    assert (finding.fault, str(finding.culprit)) == ("label-out-of-range", "boxes, key 00000150")
    assert f"the label {label}," in finding.cause


def test_boxes_with_no_class_to_be_seen_are_said_to_be_unchecked(job, check):
    detector(job)
    record = job.target.schema.message("BoxedDatum")(box=[{"xmin": 0.5}])
    record.datum.ParseFromString(job.datum(tiny.pictures(1)[0][0]))
    job.lmdb_records("unlabelled", [record.SerializeToString()] * 4)
    job.write("net.prototxt", job.path("net.prototxt").read_text().replace("boxes", "unlabelled"))
    assert any("classes of the boxes in unlabelled" in each for each in check().not_checked)


def test_the_users_layer_is_blamed_and_not_the_one_inside_it(job, only_finding, line_of):
    detector(job, classes=5)
    finding = only_finding()
    assert (
        str(finding.culprit) == f"layer loss, box_loss_param.num_classes ({line_of('num_classes')})"
    )
    assert "loss_inner" not in finding.cause


def test_nor_is_a_layer_of_a_net_inside_a_layer(job, only_finding, catalogue, line_of):
    """Caffe's own LSTM builds a net, whose inner product refuses this filler."""
    settings = 'recurrent_param { num_output: 2 weight_filler { type: "guess" } }'
    shapes = "input_param { shape { dim: 2 dim: 2 dim: 3 } shape { dim: 2 dim: 2 } }"
    feed = layer("in", "Input", (), ("x", "going"), shapes)
    job.net(feed, layer("memory", "LSTM", ("x", "going"), body=settings))
    assert str(only_finding(model="net.prototxt").culprit).startswith("layer memory")
    log = job.python('caffe.Net("net.prototxt", caffe.TEST)', may_fail=True).log
    assert explain_text(log, catalogue)[0].culprit.layer == "memory"


def test_a_forward_pass_with_no_cpu_code_is_told_from_a_missing_gradient(job, only_finding):
    regions(job, mode="CPU")
    finding = only_finding()
    assert (finding.fault, finding.inferred) == ("layer-has-no-cpu-code", False)
    assert str(finding.culprit).startswith("layer pooled")


@pytest.mark.parametrize(
    ("kind", "fault"),
    [("Double", "layer-has-no-cpu-code"), ("Floor", "forward-only-layer-in-training")],
)
def test_the_gpu_settles_what_a_missing_backward_pass_means(job, only_finding, kind, fault):
    hidden = conv("conv1", "data") + layer("own", kind, "conv1")
    tiny.write(job, tiny.classifier(hidden=hidden, score=dense("score", "own")))
    finding = only_finding()
    assert (finding.fault, finding.inferred) == (fault, False)


def test_an_rois_picture_is_not_called_a_label(job, only_finding):
    regions(job, picture=50)
    finding = only_finding()
    assert finding.fault == "batch-index-out-of-range"
    assert "row 7 of rois" in str(finding.culprit) and "image 50 of a batch of 2" in finding.cause


@pytest.mark.parametrize(("picture", "faults"), [(1, []), (2, ["batch-index-out-of-range"])])
def test_rois_are_held_to_the_batch_that_a_python_layer_really_gives(job, check, picture, faults):
    job.write("feed.py", ROI_FEED.format(picture=picture))
    regions(job, feed=python_layer("feed", "feed.Feed", (), ("data", "rois", "label")))
    assert [finding.fault for finding in failures(check())] == faults


def test_a_kernel_that_strays_is_blamed_and_not_the_loss(job, only_finding):
    regions(job, picture=50, between=layer("moved", "Power", "rois"))
    finding = only_finding()
    assert finding.fault is None and str(finding.culprit).startswith("layer pooled")
    assert "used memory outside its blobs" in finding.cause
