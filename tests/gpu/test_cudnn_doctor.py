"""`doctor` and the version check on real NVIDIA libraries from conda-forge. No GPU is needed."""

import platform
import subprocess

import pytest
from downloads import compiler

from caffe_faults.builds.conda_forge import ensure_package
from caffe_faults.commands.doctor.cuda import recognise
from caffe_faults.targets.cuda import from_report
from caffe_faults.targets.running.run import Run

CUDNN_FOR = {"10.0": "cudnn 7.6.5.32 ha8d7eb6_1", "10.2": "cudnn 7.6.5.32 h01f27c4_1"}
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="the packages are x86-64")


def loading_cudnn_for(cuda):
    """An environment in which the target loads CUDA 10.2 and this cuDNN."""
    runtime = ensure_package("cudatoolkit 10.2.89", offline=False) / "lib/libcudart.so.10.2"
    cudnn = ensure_package(CUDNN_FOR[cuda], offline=False) / "lib/libcudnn.so.7"
    return {"LD_PRELOAD": f"{runtime}:{cudnn}"}


@x86_only
@pytest.mark.parametrize(("cuda", "faults"), [("10.0", ["cudnn-cuda-mismatch"]), ("10.2", [])])
def test_doctor_reads_the_loaded_pair(conda, cli, cuda, faults):
    done = cli("doctor", "--caffe=conda", "--json=report.json", env=loading_cudnn_for(cuda))
    facts = done.json()["targets"][0]["facts"]
    assert facts["cuDNN"].startswith(f"7.6.5, built for CUDA {cuda} (")
    assert facts["CUDA runtime"].startswith("10.2 (")
    assert [f["fault"] for f in done.json()["findings"] if not f["advice"]] == faults
    assert done.status == len(faults)


@x86_only
@pytest.mark.parametrize(("cuda", "verdict"), [("10.0", "failed"), ("10.2", "confirmed")])
def test_the_run_says_which_level_ran(conda, cli, cuda, verdict):
    wanted = "cudnn-matches-cuda or cudnn-cuda-mismatch"
    env = loading_cudnn_for(cuda)
    done = cli("run", "--caffe=conda", "-k", wanted, "--json=report.json", "-v", env=env)
    assert done.verdicts() == {
        ("cudnn-matches-cuda", "check"): verdict,
        ("cudnn-cuda-mismatch", "trigger"): "skipped",
        ("cudnn-cuda-mismatch", "matching-cudnn"): "skipped",
    }
    assert "level 1 of 2" in done.out and "level 2" not in done.out


@pytest.mark.parametrize("build", ["conda", "emulated-gpu"])
def test_a_build_without_nvidias_libraries_has_no_versions(managed, cli, build):
    managed(build)
    done = cli("doctor", f"--caffe={build}", "--json=report.json")
    assert not {"Driver", "CUDA runtime", "cuDNN"} & set(done.json()["targets"][0]["facts"])


@pytest.mark.parametrize(
    ("name", "driver"), [("libcuda.so.384.111", (384, 111)), ("libcuda.so.1.1", None)]
)
def test_the_drivers_number_comes_from_its_file_except_on_a_jetson(name, driver):
    library = {"path": f"/usr/lib/{name}", "cuda": 9000, "devices": []}
    stack = from_report({"driver": library, "runtime": None, "cudnn": None}).stack
    assert (stack.driver, stack.driver_cuda) == (driver, (9, 0))


@pytest.mark.parametrize(
    ("error", "faults"),
    [
        ("(8 vs. 0)  invalid device function", ["gpu-invalid-device-function"]),
        ("(999 vs. 0)  unknown error", []),
    ],
)
def test_a_failed_forward_pass_is_looked_up_in_the_catalogue(error, faults):
    log = (
        f"F0225 14:29:46.455771   743 relu_layer.cu:26] Check failed: error == cudaSuccess {error}"
    )
    found = recognise(Run(log, status=None, signal="SIGABRT"))
    assert [finding.fault for finding in found] == faults


# Only the questions that doctor asks, answered as by the driver in the report.
OLD_DRIVER = """
extern "C" {
int cuInit(unsigned) { return 0; }
int cuDriverGetVersion(int* version) { *version = 9000; return 0; }
int cuDeviceGetCount(int* count) { *count = 1; return 0; }
int cuDeviceGet(int* device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceTotalMem_v2(unsigned long* bytes, int) { *bytes = 8ul << 30; return 0; }
int cuDeviceGetAttribute(int* value, int which, int) { *value = which == 75 ? 6 : 1; return 0; }
}
"""


@x86_only
def test_doctor_holds_real_libraries_to_a_mock_drivers_version(conda, cli, tmp_path):
    command = [*compiler(), "-shared", "-fPIC", "-xc++", "-", "-o", "libcuda.so.384.111"]
    subprocess.run(command, input=OLD_DRIVER, text=True, cwd=tmp_path, check=True)
    (tmp_path / "libcuda.so.1").symlink_to("libcuda.so.384.111")
    env = loading_cudnn_for("10.0") | {"LD_LIBRARY_PATH": str(tmp_path)}
    report = cli("doctor", "--caffe=conda", "--json=report.json", env=env).json()
    facts = report["targets"][0]["facts"]
    assert facts["Driver"].startswith("384.111, up to CUDA 9.0")
    assert facts["GPU 0"] == "compute capability 6.1, 8.0 GiB"
    causes = {finding["fault"]: finding["cause"] for finding in report["findings"]}
    assert "needs driver 440.33" in causes["gpu-driver-too-old"]
    assert "needs driver 410.48" in causes["cudnn-cuda-mismatch"]
