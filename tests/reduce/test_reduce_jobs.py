"""A reproducer is small, fails as the job did, and needs nothing but Caffe."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest

from caffe_faults.catalogue.experiment.job import Job
from caffe_faults.commands.check.check import check_job
from caffe_faults.commands.reduce.reduce import reduce_job
from caffe_faults.errors import CannotRun
from caffe_faults.job.request import JobRequest
from caffe_faults.nets import classics, tiny
from caffe_faults.nets.layers import (
    conv,
    dense,
    hdf5_feed,
    layer,
    lmdb_feed,
    python_layer,
    softmax_loss,
)

COUNTING_LAYER = """
    import caffe
    import helper

    class Count(caffe.Layer):
        def setup(self, bottom, top):
            self.left = helper.limit()
        def reshape(self, bottom, top):
            pass
        def forward(self, bottom, top):
            self.left -= 1
            1 // self.left
"""


@pytest.fixture
def job(conda, tmp_path):
    made = Job(tmp_path / "job", conda, "cpu")
    made.folder.mkdir()
    tiny.write(made)
    return made


@pytest.fixture
def out(tmp_path):
    return tmp_path / "small jöb"


@pytest.fixture
def reduce(job, catalogue, out):
    """Then removes the job, so that the reproducer cannot lean on it."""

    def run(**flags):
        request = JobRequest(folder=job.folder, solver="solver.prototxt", **flags)
        reduction = reduce_job(job.target, request, catalogue, out)
        shutil.rmtree(job.folder)
        return reduction

    return run


def errors_of(folder, target):
    """What run.sh prints, with no help from the harness."""
    env = target.runner.env | {"PYTHON": str(target.python)}
    done = subprocess.run([folder / "run.sh"], env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode != 0
    return done.stderr


def test_a_late_nan_becomes_its_record(job, reduce, out):
    x = np.random.RandomState(0).uniform(1, 2, (80, 4))
    x[70] = 0
    job.hdf5("train", x=x, y=np.ones((80, 1)))
    rest = dense("fc", "log", 1) + layer("loss", "EuclideanLoss", ("fc", "y"))
    job.net(hdf5_feed(batch=1, tops=("x", "y")), layer("log", "Log", "x"), rest)
    job.solver(base_lr=0.01, max_iter=80)
    reduction = reduce()
    assert (reduction.records, reduction.reproducer.shown_by) == (1, "trace")
    assert reduction.reproducer.failure.startswith("layer log ")
    env = job.target.runner.env | {"PYTHON": str(job.target.python)}
    shown = subprocess.run([out / "run.sh"], env=env, capture_output=True, text=True).stdout
    assert "not finite: log = [[-inf -inf -inf -inf]]" in shown


def test_googlenet_becomes_the_pooling_and_its_reader(job, cli, tmp_path):
    job.lmdb("train_lmdb", *tiny.pictures(size=32))
    job.net(lmdb_feed(), classics.googlenet())
    for path in job.folder.iterdir():
        shutil.move(path, tmp_path)
    done = cli("reduce", "--caffe=conda", "--solver=solver.prototxt", "--out=o", "--json=o.json")
    assert done.status == 0
    reduced = json.loads((tmp_path / "o.json").read_text())
    assert reduced["layers"][1:] == ["loss1/ave_pool (Pooling)", "loss1/conv (Convolution)"]
    assert reduced["reproducer"]["fault"] == "crop-too-small"
    assert sorted(os.listdir(tmp_path / "o")) == [
        *("net.prototxt", "run.log", "run.py", "run.sh", "solver.prototxt")
    ]
    assert (tmp_path / "o/net.prototxt").read_text().count("dim: 1\n") == 4
    assert "Check failed: data_" in errors_of(tmp_path / "o", job.target)


def test_a_bad_record_far_into_the_data_is_kept_with_one_other(job, reduce, out):
    images, labels = tiny.pictures(count=3000)
    job.lmdb("train_lmdb", [*images[:-1], np.zeros((1, 8, 8), "uint8")], labels)
    reduction = reduce()
    assert (reduction.layers, reduction.records) == (["feed (Data)"], 2)
    assert "channels == datum_channels" in errors_of(out, job.target)


def test_only_the_weights_that_matter_are_shipped(job, reduce, out):
    job.solver(max_iter=1, snapshot_after_train=True, snapshot_prefix="base")
    job.train()
    job.net(tiny.classifier(score=dense("score", "conv1", 5)))
    reduction = reduce(weights="base_iter_1.caffemodel")
    assert reduction.layers[1:] == ["score (InnerProduct)"]
    assert reduction.reproducer.tool_command
    (model,) = out.glob("*.caffemodel")
    stored = job.target.schema.message("NetParameter").FromString(model.read_bytes())
    assert [layer.name for layer in stored.layer] == ["score"]


def test_a_late_python_failure_takes_its_modules_and_files_along(job, reduce, out):
    job.write("layers/counting.py", COUNTING_LAYER)
    job.write("layers/helper.py", 'def limit(): return int(open("settings/limit.txt").read())')
    job.write("settings/limit.txt", "50")
    for unneeded in ("layers/other.py", "settings/other.txt", "notes.txt"):
        job.write(unneeded, "")
    job.net(tiny.classifier(), python_layer("count", "counting.Count", "label", ()))
    job.solver(max_iter=1000, display=None)
    reduction = reduce(python_path=(job.folder / "layers",))
    assert reduction.layers[1:] == ["count (Python)"]
    shipped = {str(path.relative_to(out)) for path in out.glob("*/*")}
    assert shipped == {"python/counting.py", "python/helper.py", "settings/limit.txt"}
    assert "max_iter: 50\n" in (out / "solver.prototxt").read_text()
    assert "ZeroDivisionError" in errors_of(out, job.target)


def test_a_package_that_links_to_a_data_set_is_not_copied(job, reduce, out, tmp_path):
    job.write("layers/counting.py", COUNTING_LAYER)
    job.write("layers/helper/__init__.py", "def limit(): return 1")
    (tmp_path / "pictures").mkdir()
    with open(tmp_path / "pictures/all", "wb") as sparse:
        sparse.truncate(300 << 20)
    job.path("layers/helper/data").symlink_to(tmp_path / "pictures")
    job.net(tiny.classifier(), python_layer("count", "counting.Count", "label", ()))
    reduction = reduce(python_path=(job.folder / "layers",))
    assert reduction.reproducer.links == ["python/helper"]
    assert (out / "python/helper").is_symlink()


def test_a_silent_fault_is_kept_by_what_check_finds(job, reduce, out, catalogue):
    images, labels = tiny.pictures(count=100)
    job.lmdb("train_lmdb", images, [*labels[:-1], 3])
    job.net(lmdb_feed(), conv("conv1", "data"), dense("score", "conv1"), softmax_loss())
    reduction = reduce()
    assert (len(reduction.layers), reduction.records) == (3, 1)
    assert not reduction.reproducer.dies
    again = check_job(job.target, JobRequest(folder=out, solver="solver.prototxt"), catalogue)
    assert "label-out-of-range" in [finding.fault for finding in again.findings]


def test_a_solver_that_caffe_refuses_needs_no_real_net(job, reduce, out):
    job.solver(type="RMSProp", momentum=0.9, weight_decay=0.1)
    assert reduce().layers == ["data (DummyData)"]
    solver = (out / "solver.prototxt").read_text()
    assert "momentum" in solver and "weight_decay" not in solver


def test_a_job_that_works_is_refused_and_nothing_is_written(reduce, out):
    with pytest.raises(CannotRun, match="does not fail"):
        reduce()
    assert not out.exists()


def test_text_that_caffe_cannot_read_is_refused_with_its_line(job, reduce):
    job.net("layer {\n  nmae: 1 }")
    with pytest.raises(CannotRun, match=r"net\.prototxt:2"):
        reduce()


def test_a_private_folder_stays_private(job, reduce, out):
    job.net(tiny.classifier(score=dense("score", "missing")))
    out.mkdir(mode=0o700)
    reduce()
    assert (out / "run.sh").exists() and out.stat().st_mode & 0o777 == 0o700
