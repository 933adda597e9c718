"""The user's folders keep every byte and every time stamp."""

import json
import os
import shutil
from pathlib import Path

import pytest

from caffe_faults.commands.reduce.reduce import reduce_job
from caffe_faults.data import shadows
from caffe_faults.data.stores import LevelDb
from caffe_faults.job.bench import open_bench
from caffe_faults.job.opening.planning import plan_job
from caffe_faults.job.report import Report
from caffe_faults.job.request import JobRequest
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import layer, lmdb_feed, only_in, python_layer

IDLE_LAYER = """
    import caffe

    class Idle(caffe.Layer):
        def setup(self, bottom, top): pass
        def reshape(self, bottom, top): pass
        def forward(self, bottom, top): pass
"""


def state_of(folder):
    return {
        str(path): (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in [folder, *folder.rglob("*")]
    }


def write_leveldb(job, name):
    """With a table, and with a log that opening it would turn into another."""
    plyvel = pytest.importorskip("plyvel")
    records = [(b"%d" % n, record) for n, record in enumerate(map(job.datum, *tiny.pictures()))]
    LevelDb.write(job.path(name), records[:3])
    with plyvel.DB(str(job.path(name))) as database:
        for key, record in records[3:]:
            database.put(key, record)


@pytest.fixture
def writing_job(job):
    """One that writes in every way that Caffe can."""
    write_leveldb(job, "level")
    job.write("idle.py", IDLE_LAYER)
    job.write("out.h5", "results that must be kept")
    output = f'{only_in("TEST")}hdf5_output_param {{ file_name: "out.h5" }}'
    job.net(
        lmdb_feed("level", phase="TEST").replace("LMDB", "LEVELDB"),
        tiny.classifier(lmdb_feed(phase="TRAIN")),
        layer("save", "HDF5Output", ("score", "label"), (), output),
        python_layer("idle", "idle.Idle", "label", ()),
    )
    job.solver(max_iter=2, test_iter=1, test_interval=9, snapshot=1, snapshot_prefix="model")
    return job


def test_the_job_itself_does_write(writing_job):
    before = state_of(writing_job.folder)
    writing_job.train()
    changed = {
        os.path.basename(p) for p, s in state_of(writing_job.folder).items() if before.get(p) != s
    }
    assert {"lock.mdb", "CURRENT", "out.h5", "model_iter_1.caffemodel"} <= changed


def test_the_command_leaves_the_folder_alone(writing_job, cli, tmp_path):
    for path in writing_job.folder.iterdir():
        shutil.move(path, tmp_path)
    outside = tmp_path.parent / f"{tmp_path.name}.json"
    before = state_of(tmp_path)
    flags = ["train", "-solver", "solver.prototxt", "--caffe=conda", f"--json={outside}"]
    done = cli("check", *flags, env={"PYTHONPATH": "."})
    assert (done.status, done.err) == (0, "")
    assert "Nothing was found" in done.out
    assert state_of(tmp_path) == before
    document = json.loads(outside.read_text())
    assert (document["format"], document["findings"], document["complete"]) == (1, [], True)


def test_a_read_only_job_is_left_alone_and_fails_as_it_would_in_caffe(writing_job, check):
    """Root writes anywhere. Anyone else is refused the database's lock, as Caffe would be."""
    paths = [writing_job.folder, *writing_job.folder.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    before = state_of(writing_job.folder)
    try:
        report = check()
        assert state_of(writing_job.folder) == before
    finally:
        for path in paths:
            path.chmod(0o755)
    denied = ["Permission denied" in " ".join(finding.evidence) for finding in report.findings]
    assert denied == ([] if os.geteuid() == 0 else [True])


def test_a_database_is_known_by_what_it_holds_whatever_its_field_is_called(job, catalogue):
    """As a fork's second database would be named."""
    job.lmdb("masks", *tiny.pictures())
    job.net(layer("feed", "Data", (), "data", 'data_param { mean_file: "masks" }'))
    with open_bench(job.target, JobRequest(folder=job.folder, model="net.prototxt")) as bench:
        written = Path(bench.job(plan_job(bench, Report(catalogue)))["model"]).read_text()
        assert f'mean_file: "{bench.scratch}' in written


def test_reduce_leaves_the_folder_alone(writing_job, catalogue, tmp_path):
    job = writing_job
    job.solver(
        max_iter=2, test_iter=1, test_interval=9, snapshot=1, snapshot_prefix="model", lr_policy="x"
    )
    before = state_of(job.folder)
    request = JobRequest(folder=job.folder, solver="solver.prototxt", python_path=(job.folder,))
    reduction = reduce_job(job.target, request, catalogue, tmp_path / "out", most_attempts=6)
    assert "Unknown learning rate policy" in reduction.reproducer.failure
    assert not reduction.finished
    assert state_of(job.folder) == before


def test_a_table_that_leveldb_might_rewrite_is_copied_and_not_linked(job, tmp_path):
    write_leveldb(job, "level")
    (table,) = job.path("level").glob("*.ldb")
    for number in range(1, 30):  # left by a crash: recovery reuses such numbers
        orphan = job.path(f"level/{number + int(table.stem):06}.ldb")
        orphan.write_bytes(b"orphan")
    before = state_of(job.folder)
    assert LevelDb(job.path("level")).count() == 6
    assert state_of(job.folder) == before
    shadows.make_shadow(job.path("level"), tmp_path / "shadow")
    assert (tmp_path / "shadow" / table.name).is_symlink()
