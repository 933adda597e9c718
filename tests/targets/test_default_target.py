"""Which managed build serves when no Caffe is named or found."""

import argparse

import pytest

from caffe_faults.builds import managed
from caffe_faults.commands import options


@pytest.mark.parametrize(
    ("command", "line", "gpus", "made", "chosen"),
    [
        ("run", "", [], "conda", "emulated-gpu"),
        ("run", "", [87], "emulated-gpu", "cuda-cudnn"),
        ("run", "--cuda-arch 87", [87], "", "cuda-cudnn"),
        ("run", "--device cpu", [87], "cuda-cudnn", "conda"),
        ("run", "--source-tree fork", [], "", "emulated-gpu"),
        ("run", "--source-tree fork --device cpu", [], "", "source"),
        ("run", "--offline", [87], "conda emulated-gpu cuda", "cuda"),
        ("run", "--offline", [], "conda emulated-gpu cuda", "emulated-gpu"),
        ("run", "--offline", [], "conda", "conda"),
        ("run", "--offline", [], "", "emulated-gpu"),
        ("run", "--offline --source-tree fork", [], "conda source", "source"),
        ("job", "", [87], "cuda-cudnn", "conda"),
        ("job", "--offline", [], "emulated-gpu", "emulated-gpu"),
        ("job", "--device gpu", [], "", "emulated-gpu"),
        ("job", "--require-gpu", [87], "", "cuda-cudnn"),
    ],
)
def test_choice(command, line, gpus, made, chosen, tmp_path, monkeypatch):
    monkeypatch.setenv("CAFFE_FAULTS_CACHE", str(tmp_path))
    monkeypatch.setattr(managed, "gpu_architectures", lambda visible_only: visible_only and gpus)
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    for name in made.split():
        (tmp_path / "current" / name).mkdir(parents=True)
        (tmp_path / "current" / name / ".complete").touch()
    parser = argparse.ArgumentParser()
    options.add_options(parser, options.RUN)
    args = parser.parse_args(line.split(), argparse.Namespace(has_cases=command == "run"))
    assert managed.default_build_name(options.build_options(args, [None])) == chosen


def test_a_bare_run_runs_gpu_code(managed, cli, tmp_path):
    managed("emulated-gpu")
    (tmp_path / "libcuda.so.1").touch()  # hides the driver of a machine that has one
    env = {"LD_LIBRARY_PATH": str(tmp_path), "CAFFE_ROOT": ""}
    done = cli("run", "-k", "gpu-mode-after-solver and trigger", "--json=report.json", env=env)
    seen = {(r["target"], r["evidence"], r["verdict"]) for r in done.json()["results"]}
    assert seen == {("emulated-gpu", "emulated-gpu", "reproduced")}
