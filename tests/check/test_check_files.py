"""A file that is not what the job takes it for is named for what it is."""

import gzip
import os
import shutil

import pytest

from caffe_faults.catalogue.experiment.job import Job
from caffe_faults.commands.reduce.reduce import reduce_job
from caffe_faults.data import limits
from caffe_faults.data.identity import misfit
from caffe_faults.errors import CannotRun
from caffe_faults.job.bench import Bench
from caffe_faults.job.request import JobRequest
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import hdf5_feed, image_feed, lmdb_feed
from caffe_faults.observed.files import WrongFile

MODEL, STATE = "base_iter_10.caffemodel", "base_iter_10.solverstate"
# For each role: its file, the data layer that reads it, and the flags that do.
USES = {
    "solver": ("solver.prototxt", lmdb_feed(), {}),
    "net": ("net.prototxt", lmdb_feed(), {}),
    "weights": (MODEL, lmdb_feed(), {"weights": MODEL}),
    "snapshot": (STATE, lmdb_feed(), {"snapshot": STATE}),
    "mean": ("mean.bin", lmdb_feed(transform='scale: 0.004 mean_file: "mean.bin"'), {}),
    "image list": ("list.txt", image_feed("list.txt"), {}),
    "hdf5 list": ("train.txt", hdf5_feed(), {}),
    "hdf5": ("train.h5", hdf5_feed(), {}),
    "database": ("train_lmdb/data.mdb", lmdb_feed(), {}),
    "picture": ("pictures/0.png", image_feed("list.txt"), {}),
}
TEXTS = ("solver", "net", "image list", "hdf5 list")
SPOILT = {
    "empty": lambda _: b"",
    "lfs pointer": lambda _: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
    "web page": lambda _: b"\n<!DOCTYPE html>\n<html><title>404</title></html>\n",
    "archive": gzip.compress,
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "utf-16": lambda data: data.decode().encode("utf-16"),
    "cut off": lambda data: data[: min(len(data) // 2, 5000)],
}


@pytest.fixture(scope="module")
def originals(conda, tmp_path_factory):
    job = Job(tmp_path_factory.mktemp("originals"), conda, "cpu")
    images, labels = tiny.pictures()
    tiny.pretrain(job)
    tiny.write_hdf5(job)
    job.blob_file("mean.bin", images.mean(axis=0))
    lines = zip(tiny.picture_files(job, images), labels, strict=True)
    job.write("list.txt", "".join(f"{path} {label}\n" for path, label in lines))
    tiny.write(job, max_iter=12)
    return job.folder


@pytest.fixture
def use(job, originals):
    def lay_out(role):
        shutil.copytree(originals, job.folder, dirs_exist_ok=True)
        name, feed, flags = USES[role]
        job.net(tiny.classifier(feed))
        return job.path(name), flags

    return lay_out


@pytest.mark.parametrize("role", USES)
def test_every_file_is_told_from_every_other(originals, tmp_path, role):
    for other, (name, _, _) in USES.items():
        wrong = misfit(originals / name, role)
        if other == role or (other.endswith("list") and role in TEXTS):
            assert wrong is None
        else:
            assert wrong == WrongFile(role, "text" if other.endswith("list") else other)
    data = (originals / USES[role][0]).read_bytes()
    for found in ("empty", "lfs pointer", "web page", "archive", "byte-order mark"):
        (tmp_path / "file").write_bytes(SPOILT[found](data))
        assert misfit(tmp_path / "file", role) == WrongFile(role, found)


@pytest.mark.parametrize(
    "name", ["BMW/1.jpg", "P1 a.png", "network.png", "x" * 256 + "mustard.png"]
)
def test_a_list_is_not_mistaken_for_its_first_name(tmp_path, name):
    (tmp_path / "list").write_text(f"{name} 0\r\n")
    assert misfit(tmp_path / "list", "image list") is None


@pytest.mark.parametrize(
    ("role", "found"),
    [
        *zip(USES, ["empty", "lfs pointer", "web page", "archive"] * 3, strict=False),
        *((role, "cut off") for role in USES if role == "net" or role not in TEXTS),
        *((role, "byte-order mark") for role in TEXTS[1:]),
        ("solver", "utf-16"),
        ("image list", "utf-16"),
        ("weights", "empty"),
        ("weights", "snapshot"),
        ("weights", "mean"),
        ("mean", "weights"),
        ("net", "weights"),
        ("net", "solver"),
    ],
)
def test_check_says_what_the_file_is(use, originals, only_finding, role, found):
    path, flags = use(role)
    spoil = SPOILT.get(found, lambda _: (originals / USES[found][0]).read_bytes())
    path.write_bytes(spoil(path.read_bytes()))
    finding = only_finding(**flags)
    assert finding.observation == WrongFile(role, found)
    assert USES[role][0].split("/")[0] in f"{finding.culprit} {finding.cause}" and finding.fix


def test_the_model_behind_a_snapshot_is_looked_at(job, use, only_finding):
    _, flags = use("snapshot")
    job.write(MODEL, b"")
    assert only_finding(**flags).cause == f"{MODEL} is empty."


@pytest.mark.parametrize("missing", ["0.png", "3.png", "*"])
def test_a_missing_picture_is_not_blamed_on_root_folder(job, use, only_finding, missing):
    use("picture")
    for path in job.path("pictures").glob(missing):
        path.unlink()
    finding = only_finding()
    assert finding.fault is None and f"pictures/{missing.replace('*', '0.png')}" in finding.cause
    assert "root_folder" not in f"{finding.culprit} {finding.cause} {finding.fix}"


def test_reduce_does_not_blame_root_folder_for_a_byte_order_mark(job, use, catalogue, tmp_path):
    path, _ = use("image list")
    path.write_bytes(SPOILT["byte-order mark"](path.read_bytes()))
    request = JobRequest(folder=job.folder, solver="solver.prototxt")
    made = reduce_job(job.target, request, catalogue, tmp_path / "out", most_attempts=3).reproducer
    assert made.dies and made.fault is None and "byte-order mark" in made.failure


def test_reduce_names_a_file_that_it_cannot_take_apart(job, catalogue, tmp_path):
    job.write("net.prototxt", b"")
    request = JobRequest(folder=job.folder, solver="solver.prototxt")
    with pytest.raises(CannotRun, match=r"net\.prototxt is empty"):
        reduce_job(job.target, request, catalogue, tmp_path / "out")


@pytest.mark.parametrize(
    ("role", "size"),
    [
        ("image list", limits.LIST_BYTES),
        ("hdf5 list", 2 * limits.LIST_LINE_BYTES),
        ("mean", limits.WEIGHTS_BYTES),
        ("snapshot", limits.WEIGHTS_BYTES),
    ],
)
def test_a_file_past_its_limit_never_reaches_caffe(use, check, monkeypatch, role, size):
    path, flags = use(role)
    os.truncate(path, size + 1)
    monkeypatch.delattr(Bench, "job")  # which writes the nets that name the files
    with pytest.raises(CannotRun, match="the limit"):
        check(**flags)
