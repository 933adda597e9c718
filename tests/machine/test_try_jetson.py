"""docker/try-jetson.sh on a made-up board. Its `docker` runs each command on this machine."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

SCRIPT = Path(__file__).parents[2] / "docker" / "try-jetson.sh"
DOCKER = """#!/bin/bash
echo "BuildKit=${DOCKER_BUILDKIT:-} $*" >>calls
if [[ $1 == "${FAILS:-}" ]]; then echo "docker: cannot $1" >&2; exit 125; fi
[[ $1 == info ]] && echo "${RUNTIME:-nvidia}"
[[ $1 == run ]] || exit 0
[[ $* == *--entrypoint* ]] && exec sh -c "${@: -1}"
while [[ $1 != caffe-faults:jetson ]]; do shift; done
[[ -z ${STATUSES:-} ]] || { [[ $2 == doctor ]] && exit "${STATUSES% *}" || exit "${STATUSES#* }"; }
[[ $2 == run ]] && few=(-n 0 -k "lmdb-empty or gpu-mode-after-solver")
exec "$PYTHON" -m caffe_faults "${@:2}" --caffe "$TARGET" "${few[@]}"
"""


@pytest.fixture
def try_jetson(tmp_path):
    def run(*options, l4t=36, chip="tegra234", **env):
        files = {
            "bin/docker": DOCKER,
            "proc/device-tree/model": "A Developer Kit\0",
            "proc/device-tree/compatible": f"nvidia,kit\0nvidia,{chip}\0",
            "etc/nv_tegra_release": f"# R{l4t} (release), REVISION: 4.3, GCID: 1\n",
            "dev/nvmap": "",
            "dev/dri/renderD128": "",
        }
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        (tmp_path / "bin/docker").chmod(0o755)
        env |= {"BOARD_ROOT": str(tmp_path), "PYTHON": sys.executable, "DOCKER_BUILDKIT": ""}
        env["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run([SCRIPT, *options], cwd=tmp_path, env=os.environ | env)
        report = (tmp_path / "jetson-report.txt").read_text()
        assert "A Developer Kit" in report and f"# R{l4t} (release)" in report
        calls = (tmp_path / "calls").read_text()
        result = report.splitlines()[-1]
        return SimpleNamespace(status=done.returncode, report=report, result=result, calls=calls)

    return run


def test_with_no_gpu_the_file_has_doctors_facts_and_the_cpus_verdicts(conda, try_jetson):
    tried = try_jetson(TARGET="conda")
    assert f"uid={os.getuid()}" in tried.report
    assert "Layer types" in tried.report
    assert "2 reproduced, 2 fixes confirmed" in tried.report
    assert "nothing ran on a physical GPU" in tried.report
    assert (tried.status, tried.result[:29]) == (1, "DOES NOT WORK: the run failed")


def test_where_caffe_does_not_import_the_file_says_why(try_jetson):
    tried = try_jetson(TARGET=sys.executable)
    assert "No module named 'caffe'" in tried.report
    assert (tried.status, tried.result[:37]) == (1, "DOES NOT WORK: Caffe could not be run")


@pytest.mark.parametrize(("step", "words"), [("build", "not be built"), ("run", "does not start")])
def test_dockers_own_error_is_kept(try_jetson, step, words):
    tried = try_jetson(FAILS=step)
    assert f"docker: cannot {step}" in tried.report
    assert tried.status == 1 and words in tried.result


@pytest.mark.parametrize(
    ("statuses", "status", "result"),
    [("0 0", 0, "WORKS:"), ("1 0", 1, "WORKS IN PART:"), ("0 137", 1, "DOES NOT WORK:")],
)
def test_it_works_only_if_doctor_and_the_run_both_pass(try_jetson, statuses, status, result):
    tried = try_jetson(STATUSES=statuses)
    assert tried.status == status and tried.result.startswith(result)
    assert tried.calls.count(f"--group-add {os.getgid()} --group-add {os.getgid()} ") == 3


@pytest.mark.parametrize(
    ("l4t", "chip", "builder", "base", "arch"),
    [
        (32, "tegra210", "0", "l4t-base:r32.7.1", 53),
        (35, "tegra194", "", "l4t-jetpack:r35.4.1", 72),
        (36, "tegra234", "", "l4t-jetpack:r36.4.0", 87),
    ],
)
def test_the_board_chooses_the_build(try_jetson, l4t, chip, builder, base, arch):
    calls = try_jetson("--build-arg", "BUILD=cuda", l4t=l4t, chip=chip, FAILS="build").calls
    assert f"BuildKit={builder} build --target jetson" in calls
    assert f"/{base} --build-arg CUDA_ARCH={arch} --build-arg BUILD=cuda " in calls


def test_only_jetpack_4_needs_nvidia_as_the_default_runtime(try_jetson):
    tried = try_jetson(l4t=32, chip="tegra210", RUNTIME="runc")
    assert tried.status == 2 and " build " not in tried.calls
    assert "'runc'" in tried.result and '"default-runtime": "nvidia"' in tried.result
    assert try_jetson(RUNTIME="runc", STATUSES="0 0").status == 0


def test_an_unknown_board_is_built_for_only_as_told(try_jetson):
    thor = dict(l4t=38, chip="tegra264", STATUSES="0 0")
    tried = try_jetson(**thor)
    assert tried.status == 2 and " build " not in tried.calls
    told = ["--build-arg=JETSON_BASE=own", "--build-arg=CUDA_ARCH=110"]
    assert try_jetson(*told, **thor).status == 0
