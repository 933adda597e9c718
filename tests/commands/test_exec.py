"""`exec` gives a command the target's programs, and changes nothing else."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from caffe_faults.builds import eviction

EXEC = [sys.executable, "-m", "caffe_faults", "exec"]
OURS = (".", "python", "caffe", "compute_", "convert_", "extract_", "upgrade_")
WHICH = "import caffe, sys; print(caffe.__file__); print(sys.prefix)"


def test_status_input_and_output_are_the_commands(conda, cli):
    script = r"cat; printf '\033[2J%s' $1 >&2; exit 7"
    done = cli("exec", "--caffe=conda", "--", "sh", "-c", script, "-", "--", stdin="given")
    assert (done.status, done.out, done.err) == (7, "given", "\x1b[2J--")


def test_signals_are_the_commands(conda):
    command = [*EXEC, "--caffe=conda", "--", "sh", "-c", "kill -PIPE $$"]
    assert subprocess.run(command).returncode == -signal.SIGPIPE


def test_the_environment_gains_only_the_target(conda):
    given = {name: os.environ[name] for name in os.environ.keys() & {"HOME", "CAFFE_FAULTS_CACHE"}}
    given |= {"PATH": os.defpath, "PYTHONPATH": f"layers:{conda.package.parent}:"}
    printed = subprocess.check_output([*EXEC, "--caffe=conda", "env"], env=given, text=True)
    seen = dict(line.split("=", 1) for line in printed.splitlines())
    ours, _, seen["PATH"] = seen["PATH"].partition(":")
    assert seen == given | {"PYTHONPATH": "layers:", "PYTHONNOUSERSITE": "1"}
    assert all(name.startswith(OURS) for name in os.listdir(ours))


def test_a_script_makes_a_database_and_trains_on_it(job, cli):
    job.write("a.png", job.png(np.zeros((3, 4, 4))))
    job.write("list.txt", "a.png 1\n")
    script = f"""cd "$0" && convert_imageset ./ list.txt db && compute_image_mean db mean &&
        caffe train --solver solver.prototxt && python -c '{WHICH}'"""
    done = cli("exec", "--caffe=conda", "--", "sh", "-c", script, job.folder)
    assert done.status == 0 and "Optimization Done" in done.err and job.path("mean").exists()
    assert done.out.startswith(str(job.target.package))


def test_a_virtual_environment_stays_one_and_has_no_strangers_tool(conda, cli, tmp_path):
    home = tmp_path / "my env"
    subprocess.run([conda.python, "-m", "venv", "--without-pip", "--system-site-packages", home])
    env = {"PATH": f"{conda.tool.parent}:{os.defpath}"}
    script = f"python -c '{WHICH}'; caffe"
    done = cli("exec", "--caffe", home / "bin/python", "sh", "-c", script, env=env)
    assert done.out.endswith(f"\n{home}\n")
    assert done.status == 2 and "has no caffe tool" in done.err


def test_a_running_command_keeps_its_folders(conda, tmp_path, monkeypatch):
    monkeypatch.setenv("CAFFE_FAULTS_CACHE", str(tmp_path))
    command = [*EXEC, "--caffe", conda.python, "sh", "-c", "echo; read line"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
        running.stdout.readline()
        assert eviction.clear()
    assert not eviction.clear()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--caffe=conda", "--"], "Give a command"),
        (["--caffe=conda", "--", "python train.py"], "no shell reads them"),
        (["--caffe", sys.executable, "--", "true"], "no caffe module"),
    ],
)
def test_refusals(conda, cli, words, cause):
    done = cli("exec", *words)
    assert done.status == 2 and cause in done.err


def test_build_prints_a_lasting_path(conda, cli):
    printed = Path(cli("build", "conda", "--offline").out.strip())
    assert printed.name == "conda" and printed.resolve() == conda.python.parents[1].resolve()
