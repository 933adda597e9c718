"""The emulated runtime, driven by the small CUDA programs in programs/."""

import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from downloads import compiler

from caffe_faults.builds.emulated import EMULATED_CUDNN
from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.recipe.portability import HEADERS
from caffe_faults.builds.recipe.tree import ensure_tree
from caffe_faults.emulation import SIMULATED_HALF
from caffe_faults.emulation.translation import translate

PROGRAMS = sorted((Path(__file__).parent / "programs").iterdir())
SCENARIOS = [
    name for path in PROGRAMS for name in re.findall(r"^SCENARIO\((\w+)", path.read_text(), re.M)
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    lib = ensure_tree(EMULATED_CUDNN, BuildOptions()) / "build" / "lib"
    for path in PROGRAMS:
        (folder / path.name).write_text(translate(path.name, path.read_text()))
    sources = [path.name for path in PROGRAMS if path.suffix == ".cu"]
    native = EMULATED_CUDNN.overlay
    flags = [f"-I{headers}" for headers in (native / "include", native / "cudnn/include", HEADERS)]
    flags += [f"-L{lib}", f"-Wl,-rpath,{lib}", "-lemulated_cudnn", "-lemulated_cuda"]
    subprocess.run([*compiler(), "-std=c++14", "-xc++", *sources, *flags], cwd=folder, check=True)
    plain = {name: value for name, value in os.environ.items() if "CUD" not in name}

    def run_scenario(name, **env):
        command = ["sh", "-c", 'ulimit -c 0; exec ./a.out "$0"', name]
        return subprocess.run(command, cwd=folder, env=plain | env, capture_output=True, text=True)

    return run_scenario


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(run, name):
    done = run(name)
    assert done.returncode == 0, done.stderr


def assert_same_halves(got, wanted):
    """Bit for bit, so that the sign of a zero counts. One NaN is as good as another."""
    bits = [np.where(np.isnan(each), 0x7FFF, each.view(np.uint16)) for each in (got, wanted)]
    np.testing.assert_array_equal(*bits)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # overflows and NaNs are meant
def test_half_precision_rounds_as_numpy_does(run, tmp_path):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    exact = halves.astype(np.float32)
    ties = np.append((exact[:-1] + exact[1:]) / 2, np.float32([65520, -65520, 1e30, 1e-30]))
    floats = np.concatenate([exact, ties, np.nextafter(ties, 0), np.nextafter(ties, 2 * ties)])
    given = np.stack([floats, *np.random.default_rng(0).choice(exact, (2, floats.size))], axis=1)
    given.tofile(tmp_path / "in")
    done = run("compute_in_half", IN=str(tmp_path / "in"), OUT=str(tmp_path / "out"))
    assert done.stderr == f"{SIMULATED_HALF}\n"
    a, b, c = given.astype(np.float16).T
    fused = (np.float64(a) * b + c).astype(np.float16)
    got = np.fromfile(tmp_path / "out", np.float16).reshape(-1, 7).T
    assert_same_halves(got, np.stack([a, a + b, a - b, a * b, a / b, a * b + c, fused]))


def test_each_device_has_its_own_limited_memory(run):
    done = run(
        "two_devices_of_one_mebibyte", EMULATED_CUDA_DEVICES="2", EMULATED_CUDA_MEMORY_MIB="1"
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("visible", "seen"),
    [
        ("0,1,2", "3, no error"),
        ("2", "1, no error"),
        ("2,0,7,1", "2, no error"),
        ("", "0, no CUDA-capable device is detected"),
        ("-1,0", "0, no CUDA-capable device is detected"),
    ],
)
def test_cuda_visible_devices_is_honoured(run, visible, seen):
    done = run("count_devices", EMULATED_CUDA_DEVICES="3", CUDA_VISIBLE_DEVICES=visible)
    assert done.stdout == seen


def test_a_bad_setting_is_named(run):
    done = run("count_devices", EMULATED_CUDA_MEMORY_MIB="2GB")
    assert done.stdout == "0, initialization error"
    assert "EMULATED_CUDA_MEMORY_MIB must be a whole number" in done.stderr


def test_a_stray_access_names_its_launch(run):
    done = run("a_kernel_cannot_use_freed_memory")
    line = re.search(r"kernel launched at memory\.cu:(\d+) used an address outside", done.stderr)
    source = next(path for path in PROGRAMS if path.name == "memory.cu").read_text()
    assert "store<<<1, 1>>>(freed" in source.splitlines()[int(line[1]) - 1]


def test_the_host_cannot_dereference_a_device_pointer(run):
    assert run("host_reads_device_memory").returncode == -signal.SIGSEGV
    assert run("host_reads_device_memory", EMULATED_CUDA_HOST_ACCESS="1").stdout == "3"


@pytest.mark.parametrize(
    ("name", "gap"),
    [
        ("pointer_inside_a_struct", "a device pointer inside a struct"),
        ("launch_inside_a_kernel", "a launch from inside a kernel"),
    ],
)
def test_a_gap_is_not_blamed_on_the_program(run, name, gap):
    done = run(name)
    assert done.returncode == -signal.SIGABRT
    assert f"needs what the emulation lacks: {gap}" in done.stderr


def test_host_access_allows_pointers_inside_structs(run):
    done = run("pointer_inside_a_struct", EMULATED_CUDA_HOST_ACCESS="1")
    assert done.returncode == 0, done.stderr


def test_devices_copy_to_each_other_but_are_not_peers(run):
    done = run("two_devices_are_not_peers", EMULATED_CUDA_DEVICES="2")
    assert done.returncode == 0, done.stderr


def test_every_kernel_is_listed_and_only_those_that_ran_are_logged(run, tmp_path):
    done = run("list_kernels_and_launch_one", EMULATED_CUDA_KERNEL_LOG=str(tmp_path / "log"))
    assert {"kernels.cu use_intrinsics", "thrust.cu count_bits"} < set(done.stdout.splitlines())
    assert (tmp_path / "log").read_text() == "kernels.cu use_intrinsics\n"


def test_cudnn_handles_take_memory_and_belong_to_one_device(run):
    env = dict(EMULATED_CUDA_DEVICES="2", EMULATED_CUDA_MEMORY_MIB="1")
    done = run("two_small_devices_and_their_handles", **env)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("cuda", "status"), [("9000", "SUCCESS"), ("11000", "NOT_INITIALIZED")])
def test_cudnn_starts_by_the_version_rule_and_says_so(run, cuda, status):
    done = run("create_a_cudnn_handle", EMULATED_CUDNN_CUDA=cuda)
    assert done.stdout == f"{cuda} CUDNN_STATUS_{status}"
    assert ("by the version rule" in done.stderr) == (status != "SUCCESS")
