"""The recipe on Caffe's real sources, and the `build` command."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from caffe_faults.builds.cache import cache_root
from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.managed import ensure_build
from caffe_faults.builds.recipe.tree import source_tree
from caffe_faults.builds.source import remove_guard
from caffe_faults.errors import CannotRun

LAYER = """
import caffe, cv2
from caffe.proto import caffe_pb2
class Votes(caffe.Layer):
    def setup(self, bottom, top):
        votes = cv2.groupRectangles([[1, 1, 5, 5]] * 3, 1)[1]
        self.datum = caffe_pb2.Datum(label=int(votes.sum()))
    def reshape(self, bottom, top):
        top[0].reshape(1)
    def forward(self, bottom, top):
        top[0].data[0] = self.datum.label
"""
NET = 'layer { name: "v" type: "Python" top: "v" python_param { module: "own" layer: "Votes" } }'


def run_tool(installation, folder, net):
    (folder / "net.prototxt").write_text(net)
    env = os.environ | installation.env
    env["PYTHONPATH"] += f"{os.pathsep}{folder}"
    command = [installation.tool, "test", "--model=net.prototxt", f"--weights={os.devnull}"]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True).stderr


@pytest.fixture
def fork(managed, tmp_path, monkeypatch):
    """A copy of Caffe's sources, and a cache of its own that starts with the shared objects."""
    managed("source")
    tree = shutil.copytree(source_tree(BuildOptions()), tmp_path / "ma fourche à moi")
    cache = tmp_path / "mon café, 100%"
    (cache / "objects").mkdir(parents=True)
    for path in (cache_root() / "objects").glob("*.o"):
        (cache / "objects" / path.name).symlink_to(path)
    for downloads in ("conda", "wheels"):
        (cache / downloads).symlink_to(cache_root() / downloads)
    monkeypatch.setenv("CAFFE_FAULTS_CACHE", str(cache))
    return tree


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("name", ["source", "source-py27"])
def test_the_tool_runs_a_python_layer_that_uses_cv2_and_protobuf(managed, name, tmp_path):
    """Inside the tool, Python's packages meet the system's libraries, and may clash with them."""
    managed(name)
    (tmp_path / "own.py").write_text(LAYER)
    assert "v = 3" in run_tool(ensure_build(name, BuildOptions()), tmp_path, NET)


def test_a_changed_line_costs_one_compilation_and_takes_effect(fork, cli, tmp_path):
    edit(fork / "src/caffe/layers/input_layer.cpp", "Must specify 'shape' once", "Say it once")
    built = cli("build", "source", "--offline", "--source-tree", fork)
    assert built.status == 0, built.err
    assert "Compiling source: 1/1" in built.err

    installation = ensure_build("source", BuildOptions(source_tree=fork, offline=True))
    assert Path(built.out.strip()).resolve() == installation.tool.parents[2]
    net = 'layer { type: "Input" top: "a" input_param { shape { dim: 1 } shape { dim: 1 } } }'
    assert "Say it once" in run_tool(installation, tmp_path, net)


def test_a_compile_error_is_quoted_with_its_line(fork, cli):
    edit(fork / "src/caffe/syncedmem.cpp", '#include "caffe/common.hpp"', '#include "gone.hpp"')
    built = cli("build", "source", "--offline", "--source-tree", fork)
    assert built.status == 2
    assert "src/caffe/syncedmem.cpp:1:10: fatal error: gone.hpp" in built.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sauce"], "Choose from: conda, source"),
        (["source", "--source-tree", "."], "is not a Caffe source tree"),
        (["conda", "--source-tree", "."], "would not test --source-tree"),
        (["source", "--offline"], "--debian-mirror"),
    ],
)
def test_bad_requests_are_explained(cli, empty_cache, arguments, message):
    built = cli("build", *arguments)
    assert (built.status, built.out) == (2, "")
    assert message in built.err


@pytest.mark.parametrize(
    ("python", "message"), [("no-such-python", "not an executable"), ("true", "not a working")]
)
def test_a_bad_interpreter_is_explained(managed, cli, python, message):
    managed("source")
    built = cli("build", "source", "--python", python)
    assert built.status == 2
    assert message in built.err


def test_a_guard_that_cannot_be_removed_is_not_passed_off_as_removed():
    rewritten = "CHECK_GE(shape[i], 0);\nif (count_ > 0) CHECK_LE(shape[i], INT_MAX / count_);"
    with pytest.raises(CannotRun, match="has been rewritten"):
        remove_guard("src/caffe/blob.cpp", rewritten)
