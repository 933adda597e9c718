"""What a pytest user takes for granted. These tests take `caffe_job` as theirs do."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from caffe_faults.nets import tiny
from caffe_faults.nets.layers import lmdb_feed
from caffe_faults.plugin.fixture.job import OwnJob

ENVIRONMENT = "import os\nreport(env=dict(os.environ))"
REGRESSION = """
    layer { name: "d" type: "HDF5Data" top: "x" top: "y"
            hdf5_data_param { source: "d.txt" batch_size: 1 } }
    layer { name: "ip" type: "InnerProduct" bottom: "x" top: "ip"
            inner_product_param { num_output: 1 } }
    layer { name: "l" type: "EuclideanLoss" bottom: "ip" bottom: "y" top: "l" }
"""


@pytest.fixture
def caffe_job(conda, tmp_path):
    (tmp_path / "job").mkdir()
    return OwnJob(tmp_path / "job", conda, "cpu")


class Named:
    """A path that is neither text nor a Path."""

    def __init__(self, name):
        self.name = name

    def __fspath__(self):
        return self.name


@pytest.mark.parametrize("kind", [Path, Named])
@pytest.mark.parametrize("via", ["pycaffe", "tool"])
def test_paths_and_numbers_of_any_type(caffe_job, kind, via):
    caffe_job.hdf5(kind("d"), x=[[1], [1]], y=[[2], [2]])
    caffe_job.net(REGRESSION, name=kind("n.prototxt"))
    caffe_job.model(kind("w.caffemodel"), ip=[[[1]], [0]])
    caffe_job.solver(
        kind("s.prototxt"),
        net=kind("n.prototxt"),
        max_iter=np.int64(2),
        base_lr=np.float32(0.25),
        lr_policy="multistep",
        gamma=0.5,
        stepvalue=np.arange(1, 3),
    )
    run = caffe_job.train(via, solver=kind("s.prototxt"), weights=kind("w.caffemodel"))
    assert run.losses[:2] == [0.5, 0.125]


def test_arguments_and_variables_may_be_numbers(caffe_job):
    script, env = 'echo "$N$HOME $1 $2"', {"N": 0.5, "HOME": None}
    run = caffe_job.program(Path("/bin/sh"), "-c", script, "-", 2, Named("a"), env=env)
    assert run.log == "0.5 2 a\n"
    caffe_job.write("layers/mine.py", "N = 3")
    assert caffe_job.python("import mine\nreport(n=mine.N)", python_path="layers")["n"] == 3


def test_copy_takes_text_folders_and_programs(caffe_job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    Path("data/a").write_text("kept")
    Path("run.py").write_text("#!/bin/sh\ncat data/a")
    Path("run.py").chmod(0o555)
    caffe_job.copy("data/")
    caffe_job.copy("run.py")
    caffe_job.python("pass")
    assert caffe_job.program("./run.py").log == "kept"


def test_a_changed_environment_is_seen_until_it_is_undone(caffe_job, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("N = 3")
    monkeypatch.chdir(tmp_path)
    given = {"MINE": "1", "GLOG_minloglevel": "2", "CUDA_VISIBLE_DEVICES": ""}
    for name, value in (given | {"PYTHONPATH": ".", "LD_LIBRARY_PATH": "/mine"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("HOME")
    tiny.write(caffe_job)
    run = caffe_job.python(f"import mine\ncaffe.get_solver('solver.prototxt')\n{ENVIRONMENT}")
    assert run["env"].items() >= given.items() and "HOME" not in run["env"]
    assert "Creating" not in run.log
    assert "MINE=1" in caffe_job.program("env").log
    monkeypatch.undo()
    for after in (caffe_job.python(ENVIRONMENT), caffe_job.python(ENVIRONMENT, fresh=True)):
        assert "MINE" not in after["env"] and "HOME" in after["env"]
        assert "/mine" not in after["env"].get("LD_LIBRARY_PATH", "")


def test_a_path_that_was_kept_from_a_managed_build_stays_out(caffe_job, tmp_path, monkeypatch):
    (tmp_path / "caffe.py").write_text("raise ImportError('the wrong Caffe')")
    monkeypatch.setitem(caffe_job.target.opened_in, "PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", f"/mine:{tmp_path}")
    assert caffe_job.python(ENVIRONMENT)["env"]["PYTHONPATH"] == "/mine"


def test_an_inherited_secret_is_not_in_the_reproducer(caffe_job, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret")
    monkeypatch.setenv("GLOG_v", "1")
    caffe_job.program("true")
    assert caffe_job.commands[0].shell_line() == "GLOG_v=1 true # the test had also changed TOKEN"


def test_writing_a_picture_is_no_change_of_environment(caffe_job):
    caffe_job.png(np.zeros((1, 1, 1), "uint8"))
    assert caffe_job.python("pass").forked


def test_each_run_draws_other_numbers(caffe_job):
    caffe_job.net("""layer { name: "x" type: "DummyData" top: "x"
        dummy_data_param { shape { dim: 4 } data_filler { type: "gaussian" } } }""")
    script = """
        import random
        filled = caffe.Net("net.prototxt", caffe.TEST).forward()["x"]
        report(numpy=np.random.rand(), python=random.random(), caffe=filled)
    """
    first, second = caffe_job.python(script), caffe_job.python(script)
    assert [name for name in first.values if first[name] == second[name]] == []


def test_a_script_can_hold_its_own_python_layer(caffe_job):
    caffe_job.net("""layer { name: "x" type: "Python" top: "x"
        python_param { module: "__main__" layer: "One" } }""")
    run = caffe_job.python("""
        class One(caffe.Layer):
            def setup(self, bottom, top): pass
            def reshape(self, bottom, top): top[0].reshape(1)
            def forward(self, bottom, top): top[0].data[...] = 1
        report(x=caffe.Net("net.prototxt", caffe.TEST).forward()["x"])
    """)
    assert run["x"] == [1]


def test_a_script_may_close_its_output(caffe_job):
    assert caffe_job.python("import sys; print('last'); sys.stdout.close()").log == "last\n"


def test_threads_each_get_their_own_run(caffe_job):
    with ThreadPoolExecutor(4) as pool:
        seen = pool.map(lambda n: caffe_job.python(f"report(n={n})")["n"], range(8))
    assert list(seen) == list(range(8))


def test_every_loss_of_a_long_run(caffe_job):
    y = np.zeros((20000, 1))
    y[10000], y[-3], y[-2] = 1000, 1e30, math.nan
    caffe_job.hdf5("d", x=np.ones_like(y), y=y)
    caffe_job.net(REGRESSION)
    caffe_job.solver(max_iter=len(y), base_lr=0)
    run = caffe_job.train()
    assert len(run.losses) == len(y) + 1 and run.losses[10000] == 500000
    assert run.losses[-4] == math.inf and math.isnan(run.losses[-3])
    assert "loss = 500000" in run.log


def test_a_database_of_80_megabytes(caffe_job):
    images = np.zeros((400, 3, 256, 256), "uint8")
    caffe_job.lmdb("db", images, range(400))
    caffe_job.net(lmdb_feed("db", 1, transform=""))
    run = caffe_job.python("""
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        report(labels=[int(net.forward()["label"][0]) for _ in range(400)])
    """)
    assert run["labels"] == list(range(400))


@pytest.mark.parametrize("backend", ["lmdb", "leveldb"])
def test_a_database_that_is_written_again_has_no_old_records(caffe_job, backend):
    caffe_job.net(lmdb_feed("db", 4, transform="", backend=backend.upper()))
    for labels in ([5, 6, 7, 8], [1, 2]):
        getattr(caffe_job, backend)("db", np.zeros((len(labels), 1, 2, 2), "uint8"), labels)
        assert list(tiny.fed(caffe_job)[1]) == (labels * 2)[:4]


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda job: job.lmdb("db", np.zeros((3, 1, 2, 2)), [0, 1]), "3 images, but 2 labels"),
        (lambda job: job.leveldb("db", np.zeros((1, 1, 2, 2)), [0, 1]), "1 images, but 2"),
        (lambda job: job.lmdb("db", np.zeros((1, 1, 2, 2)), [0.5]), "whole number, not 0.5"),
        (lambda job: job.lmdb("db", np.zeros((1, 2, 2)), [0]), "CxHxW"),
        (lambda job: job.datum(np.full((1, 1, 1), 1e39)), "cannot hold 1e"),
        (lambda job: job.hdf5("d", x=[2**24 + 1]), "cannot hold 16777217"),
        (lambda job: job.model("m", a=[np.array([1j])]), "cannot hold 1j"),
        (lambda job: job.png(np.full((1, 1, 1), 0.5)), "from 0 to 255"),
        (lambda job: job.png(np.full((1, 1, 1), 256)), "from 0 to 255"),
        (lambda job: job.train("other_solver.prototxt"), "A file goes in solver="),
    ],
)
def test_input_that_would_be_changed_is_refused(caffe_job, write, cause):
    with pytest.raises(ValueError, match=cause):
        write(caffe_job)
    assert os.listdir(caffe_job.folder) == []
