"""The scan names the one bad record, wherever it is, and lets be what Caffe can read."""

import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from caffe_faults.builds.wheels import ensure_wheel
from caffe_faults.data import limits
from caffe_faults.data.stores import LevelDb, Lmdb
from caffe_faults.errors import CannotRun
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import (
    conv,
    dense,
    hdf5_feed,
    layer,
    lmdb_feed,
    python_layer,
    softmax_loss,
)

COUNT, LAST = 1500, "key 00001499"  # beyond any prefetching, and in the scan's second piece
POOLED = layer("conv1", "Pooling", "data", body="pooling_param { global_pooling: true }")

FEEDER = """
    import caffe

    class Feed(caffe.Layer):
        def setup(self, bottom, top):
            self.batch = 0
        def reshape(self, bottom, top):
            top[0].reshape(1, 3, 4, 4)
            top[1].reshape(1, 1, 4, 4)
        def forward(self, bottom, top):
            self.batch += 1
            top[0].data[...] = self.batch % 3 - 0.5
            top[1].data[...] = self.batch % 3
            if self.batch == int(open("bad_batch.txt").read()):
                top[1].data[0, 0, 2, 2] = 255
        def backward(self, top, propagate_down, bottom):
            pass
"""


def write_with_last(job, record):
    records = list(map(job.datum, *tiny.pictures(count=COUNT - 1)))
    job.lmdb_records("train_lmdb", [*records, record])


def write_list(job, text, settings="batch_size: 2"):
    for number, picture in enumerate(tiny.pictures(count=3)[0]):
        job.write(f"a {number}.png", job.png(picture))
    job.write("list.txt", text.encode())
    body = (
        f'image_data_param {{ source: "list.txt" {settings} }} transform_param {{ scale: 0.004 }}'
    )
    job.net(tiny.classifier(layer("feed", "ImageData", (), ("data", "label"), body)))


@pytest.mark.parametrize(
    ("picture", "label", "said"),
    [
        (np.zeros((3, 8, 8), "uint8"), 3, "the label 3, and layer loss"),
        (np.zeros((3, 8, 8), "uint8"), -1, "takes 0 to 2"),
        (np.zeros((3, 9, 8), "uint8"), 0, "is 3x9x8. It is the only one"),
        (np.zeros((1, 8, 8), "uint8"), 0, "The usual record is 3x8x8"),
        (np.full((3, 8, 8), np.nan), 0, "NaN"),
        (b"not a picture", 0, "is text, and not an image"),
    ],
)
def test_the_last_record_is_named(job, only_finding, picture, label, said):
    write_with_last(job, job.datum(picture, label))
    finding = only_finding()
    assert str(finding.culprit) == f"train_lmdb, {LAST}"
    assert said in finding.cause


def test_a_record_with_the_bytes_of_floats_is_named(job, only_finding):
    datum = job.target.schema.message("Datum")(channels=3, height=8, width=8, data=bytes(768))
    write_with_last(job, datum.SerializeToString())
    finding = only_finding()
    assert (finding.fault, str(finding.culprit)) == (
        "datum-floats-stored-as-bytes",
        f"train_lmdb, {LAST}",
    )


def test_an_odd_first_record_is_blamed_and_not_the_rest(job, only_finding):
    images, labels = tiny.pictures(count=30)
    job.lmdb("train_lmdb", [images[0][:1], *images[1:]], labels)
    assert str(only_finding().culprit) == "train_lmdb, key 00000000"


@pytest.mark.parametrize(
    ("net", "fine"),
    [
        (tiny.classifier(lmdb_feed(transform="crop_size: 8 scale: 0.004")), True),
        (tiny.classifier(lmdb_feed(batch=1), POOLED), True),
        (tiny.classifier(lmdb_feed(batch=1)), False),
    ],
    ids=["cropped", "batch-1-and-pooled", "batch-1-into-inner-product"],
)
def test_caffe_says_whether_sizes_may_differ(job, check, net, fine):
    write_with_last(job, job.datum(tiny.pictures(size=12)[0][0]))
    job.net(net)
    assert [str(f.culprit) for f in check().findings] == ([] if fine else [f"train_lmdb, {LAST}"])


def test_an_ignored_label_is_no_finding(job, check):
    write_with_last(job, job.datum(np.zeros((3, 8, 8), "uint8"), 255))
    job.net(tiny.classifier(loss=softmax_loss(body="loss_param { ignore_label: 255 }")))
    assert check().findings == []


def test_every_pixel_of_a_mask_database_is_a_label(job, only_finding):
    masks = np.arange(6 * 64, dtype="uint8").reshape(6, 1, 8, 8) % 3
    masks[5, 0, 7, 7] = 255
    job.lmdb("masks", masks, [0] * 6)
    source = 'data_param {{ source: "{}" backend: LMDB batch_size: 1 }}'.format
    job.net(
        layer("data", "Data", body=source("train_lmdb")),
        layer("label", "Data", body=source("masks")),
        conv("score", "data", 3, kernel=1),
        softmax_loss(),
    )
    finding = only_finding()
    assert (finding.fault, str(finding.culprit)) == ("label-out-of-range", "masks, key 00000005")


def test_a_truncated_lmdb_is_a_finding_and_no_crash(job, check):
    write_with_last(job, b"")
    data = job.path("train_lmdb/data.mdb")
    data.write_bytes(data.read_bytes()[: data.stat().st_size // 2 // 4096 * 4096])
    assert "cannot be read to its end" in check().findings[0].cause


def test_a_leveldb_is_scanned_or_else_sampled(job, check, monkeypatch):
    pytest.importorskip("plyvel")
    images, labels = tiny.pictures(count=30)
    labels[29] = 3
    records = enumerate(map(job.datum, images, labels))
    LevelDb.write(job.path("level"), ((b"%08d" % n, value) for n, value in records))
    job.net(tiny.classifier(lmdb_feed("level").replace("LMDB", "LEVELDB")))
    assert [str(f.culprit) for f in check().findings] == ["level, key 00000029"]
    monkeypatch.setattr(LevelDb, "is_supported", lambda: False)
    report = check()
    assert str(report.findings[0].culprit).endswith("batch 5, sample 6")
    assert any("install the Python package plyvel" in line for line in report.checked)


@pytest.mark.parametrize(
    ("second", "culprit"),
    [
        (dict(label=np.array([0, 1, 2, 0, 1.5, 2])), "file more.h5, row 4 of label"),
        (dict(data=np.zeros((6, 3, 4, 4))), "file more.h5"),
        (dict(label=np.zeros(5)), "file more.h5"),
        (None, "file more.h5"),
    ],
    ids=["fraction", "other-shape", "fewer-labels", "missing"],
)
def test_a_later_hdf5_file_is_named(job, only_finding, second, culprit):
    images, labels = tiny.pictures()
    first = dict(data=tiny.scaled(images), label=labels)
    job.hdf5("train", **first)
    if second:
        job.hdf5("more", **first | second)
    job.write("train.txt", "train.h5\nmore.h5\n")
    job.net(tiny.classifier(hdf5_feed()))
    assert str(only_finding().culprit) == f"train.txt, {culprit}"


@pytest.mark.parametrize("ending", ["", "\n", "a 0.png 0 \n", "a 0.png\t0\n", "a 9.png 0\n"])
def test_an_image_list_is_judged_as_caffe_judges_it(job, check, ending):
    write_list(job, "a 0.png 0\r\na 1.png 1\r\na 2.png 2\r\n" * 20 + ending)
    job.solver(max_iter=40)
    culprits = [str(finding.culprit) for finding in check().findings]
    assert culprits == ([] if job.train(may_fail=True).ok else ["list.txt, line 61"])
    assert bool(culprits) == bool(ending)


@pytest.mark.parametrize("line", ["a 0.png 0 \n", "a 0.png 0\r"])
def test_a_list_whose_every_line_is_misread_is_not_blamed_on_root_folder(job, only_finding, line):
    write_list(job, line * 4, 'batch_size: 2 root_folder: "./"')
    assert str(only_finding().culprit).startswith("layer feed, image_data_param.source")


@pytest.mark.parametrize("shuffle", ["true", "false"])
def test_a_sorted_list_is_fine_only_if_the_layer_shuffles(job, check, shuffle):
    lines = "".join(f"a {n}.png {n}\n" * 10 for n in range(3))
    write_list(job, lines, f"batch_size: 2 shuffle: {shuffle}")
    faults = [finding.fault for finding in check().findings]
    assert faults == ([] if shuffle == "true" else ["lmdb-sorted-by-class"])


def test_pictures_decode_with_an_opencv_that_has_no_logging_module(job):
    wheel = ensure_wheel(Path(sys.executable), "opencv-python-headless<4.11", offline=False)
    script = """import sys, cv2
from caffe_faults.data.pictures import COLOUR, decode
print(cv2.__version__, decode(sys.stdin.buffer.read(), COLOUR).shape)"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        input=job.png(tiny.pictures()[0][0]),
        env={**os.environ, "PYTHONPATH": str(wheel)},
    )
    assert printed == b"4.10.0 (3, 8, 8)\n"


def test_a_list_with_an_endless_line_is_refused(job, check):
    write_list(job, "a 0.png 0\n" * 50 + "x" * (limits.LIST_LINE_BYTES + 1))
    with pytest.raises(CannotRun, match=r"list\.txt has a line of more than"):
        check()


def test_a_python_data_layer_is_sampled_and_says_so(job, check):
    job.write("feeder.py", FEEDER)
    job.write("bad_batch.txt", "25")
    job.net(
        python_layer("feed", "feeder.Feed", (), ("data", "label")),
        conv("score", "data", 3, kernel=1),
        softmax_loss(),
    )
    report = check()
    assert report.findings == []
    assert any("20 batches" in line and "a sample" in line for line in report.checked)
    (finding,) = check(batches=30).findings
    assert finding.fault == "label-out-of-range"
    assert str(finding.culprit) == "layer feed (net.prototxt:1), batch 25, sample 1"


def test_labels_are_judged_after_the_layers_that_change_them(job, check):
    images, labels = tiny.pictures()
    job.lmdb("train_lmdb", images, labels + 1)
    shift = layer("from_0", "Power", "label", body="power_param { shift: -1 }")
    loss = layer("loss", "SoftmaxWithLoss", ("score", "from_0"))
    job.net(lmdb_feed(), shift, dense("score", "data"), loss)
    assert check().findings == []


@pytest.mark.parametrize(("label_key", "advice"), [(b"%08d", [False]), (b"%d", [True, True])])
def test_unpadded_keys_are_a_finding_only_beside_padded_ones(job, check, label_key, advice):
    images, labels = tiny.pictures(12)
    job.lmdb_records("pictures", map(job.datum, images, labels), b"%d")
    stored = labels.astype(np.uint8).reshape(-1, 1, 1, 1)
    job.lmdb_records("labels", map(job.datum, stored, labels), label_key)
    feeds = lmdb_feed("pictures", tops="data")
    job.net(tiny.classifier(feeds + lmdb_feed("labels", transform="", name="truth", tops="label")))
    findings = check().findings
    assert {finding.fault for finding in findings} == {"lmdb-keys-not-padded"}
    assert [finding.advice for finding in findings] == advice
    assert str(findings[0].culprit).startswith("layer feed, data_param.source")


def in_lmdb_1(job, name):
    with patch.object(job.target, "lmdb_version", 1):  # as on a Caffe that is linked to it
        job.lmdb(name, *tiny.pictures())
    return Lmdb(job.path(name))


def test_a_database_of_lmdb_1_is_not_called_damaged(job, only_finding):
    in_lmdb_1(job, "newer")
    job.net(tiny.classifier(lmdb_feed("newer")))
    finding = only_finding()
    assert "newer is whole, in the file format of LMDB 1.0" in finding.cause
    assert "mdb_dump" in finding.fix and not finding.inferred


def test_records_are_copied_in_their_databases_format(job):
    for version, store in enumerate([Lmdb(job.path("train_lmdb")), in_lmdb_1(job, "newer")]):
        store.write(job.path(f"copy{version}"), [(b"key", b"value")])
        assert Lmdb(job.path(f"copy{version}")).version() == version
