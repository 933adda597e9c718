"""The commands chosen for each CUDA toolkit. The toolkits here are mock-ups of their layouts."""

import subprocess
from pathlib import Path

import pytest

from caffe_faults.builds.cuda import cuda_flavour, ensure_cuda_cudnn
from caffe_faults.builds.cuda_toolkit import choose_architectures, parse_architecture
from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.recipe.conda_toolchain import ensure_conda_toolchain
from caffe_faults.builds.recipe.portability import set_own_cub_apart
from caffe_faults.builds.recipe.sources import Sources
from caffe_faults.builds.recipe.toolchain import ORIGIN_VARIABLE
from caffe_faults.errors import CannotRun

SUPPORTED = (53, 62, 72, 87)
DRIVER = """
int cuInit(int flags) { return 0; }
int cuDriverGetVersion(int* version) { *version = %d; return 0; }
int cuDeviceGetCount(int* count) { *count = 1; return 0; }
int cuDeviceGetAttribute(int* value, int name, int gpu) { *value = name == 75 ? %d : %d; return 0; }
"""


def add_library(root, name, header, text=""):
    for path, content in ((f"include/{header}", text), (f"lib64/lib{name}.so", "")):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content)


@pytest.fixture
def toolkit(tmp_path, monkeypatch):
    def make(version):
        root = tmp_path / "cuda"
        add_library(root, "cudart", "cuda_runtime.h")
        add_library(root, "cublas", "cublas_v2.h")
        add_library(root, "curand", "curand.h")
        nvcc = root / "bin" / "nvcc"
        nvcc.parent.mkdir()
        nvcc.write_text(f"#!/bin/sh\necho \"release, V{version} 'sm_53','sm_72','sm_90a'\"\n")
        nvcc.chmod(0o755)
        monkeypatch.setenv("CUDA_HOME", str(root))
        monkeypatch.delenv("CUDNN_ROOT", raising=False)
        return root

    return make


def flavour(needs_cudnn=False):
    return cuda_flavour("system", [72, 53], True, needs_cudnn)


def compile_library(path, code):
    command = [ensure_conda_toolchain(False).program("gcc"), "-shared", "-fPIC", "-xc", "-"]
    subprocess.run([*command, "-o", path], input=code, text=True, check=True)


def add_cudnn_8(root, ending=".h", number=8600, cuda=11080):
    """Laid out as NVIDIA's packages are. The library only says its versions."""
    (root / "include").mkdir(parents=True, exist_ok=True)
    (root / "lib").mkdir()
    (root / f"include/cudnn{ending}").write_text('#include "cudnn_version.h"\n')
    version = "#define CUDNN_MAJOR 8\n#define CUDNN_MINOR 6\n#define CUDNN_PATCHLEVEL 0\n"
    (root / f"include/cudnn_version{ending}").write_text(version)
    for part in ("ops_infer", "ops_train", "cnn_infer", "cnn_train"):
        (root / f"lib/libcudnn_{part}.so.8").touch()
    answers = f"long cudnnGetVersion() {{ return {number}; }}"
    answers += f"long cudnnGetCudartVersion() {{ return {cuda}; }}"
    compile_library(root / "lib/libcudnn.so.8", answers)


@pytest.mark.parametrize(
    ("wanted", "installed", "chosen"),
    [
        (["8.7", "sm_53", "53"], [72], [53, 87]),
        ([], [72, 62, 72], [62, 72]),
        ([], [120], [87]),  # newer than the toolkit, so it takes PTX
        ([], [], [53]),
    ],
)
def test_architectures(wanted, installed, chosen):
    assert choose_architectures([*map(parse_architecture, wanted)], installed, SUPPORTED) == chosen


@pytest.mark.parametrize(
    ("wanted", "message"), [("90", "some of 53,62,72,87"), ("53; ls", "such as 53 or")]
)
def test_a_bad_architecture_is_explained(wanted, message):
    with pytest.raises(CannotRun, match=message):
        choose_architectures([parse_architecture(wanted)], [], SUPPORTED)


@pytest.mark.parametrize(
    ("version", "standard"), [("10.2.300", 14), ("11.8.89", 14), ("12.6.68", 17), ("13.0.88", 17)]
)
def test_the_command_suits_the_toolkit(toolkit, version, standard):
    toolkit(version)
    command = flavour().cuda_compiler
    assert f"-std=c++{standard}" in command
    codes = [word.rpartition("=")[2] for word in command if word.startswith("-gencode")]
    assert codes == ["sm_53", "sm_72", "compute_72"]
    edited = flavour().translate("src/caffe/common.cpp", "prop.clockRate") != "prop.clockRate"
    assert edited == version.startswith("13")


def test_a_tree_that_can_do_without_nvml_does(toolkit):
    toolkit("11.8.89")
    asks = "#ifndef NO_NVML\n#include <nvml.h>\n#endif\n"
    assert flavour().translate("a.hpp", asks) == f"#define NO_NVML 1\n#line 1\n{asks}"


def test_a_trees_own_cub_is_kept_apart_from_the_toolkits():
    sources = Sources()
    sources.files = {"3rdparty/cub/pool.cuh": b"", "src/a.cpp": b'#include "cub/pool.cuh"'}
    set_own_cub_apart(sources)
    assert len(sources.closure(["src/a.cpp"], ["3rdparty"])) == 2
    assert not sources.matching("3rdparty/cub/*")


@pytest.mark.parametrize(("major", "used"), [(7, True), (8, False)])
def test_cudnn_is_used_only_if_caffe_supports_it(toolkit, major, used):
    add_library(toolkit("10.2.300"), "cudnn", "cudnn.h", f"#define CUDNN_MAJOR {major}\n")
    assert bool(flavour().cudnn) == used


@pytest.mark.parametrize("major", [None, 8])
def test_a_cudnn_that_was_asked_for_is_never_dropped(toolkit, monkeypatch, tmp_path, major):
    toolkit("11.8.89")
    if major:
        add_library(tmp_path / "dnn", "cudnn", "cudnn.h", f"#define CUDNN_MAJOR {major}\n")
    monkeypatch.setenv("CUDNN_ROOT", str(tmp_path / "dnn"))
    with pytest.raises(CannotRun, match="CUDNN_ROOT"):
        flavour()


@pytest.mark.parametrize("ending", [".h", "_v8.h"])
def test_cuda_cudnn_takes_cudnn_8_under_either_name(toolkit, monkeypatch, tmp_path, ending):
    add_cudnn_8(toolkit("11.8.89"), ending)
    monkeypatch.setenv("CAFFE_FAULTS_CACHE", str(tmp_path / "cache"))
    built = flavour(needs_cudnn=True)
    assert "MAJOR 8" in Path(built.cudnn.include_dirs[0], "cudnn_version.h").read_text()
    assert any(flag.endswith("libcudnn.so.8") for flag in built.link_flags)
    assert (built.externals, built.include_dirs) == (flavour().externals, flavour().include_dirs)


@pytest.mark.parametrize(
    ("removed", "named"),
    [
        ("*/*cudnn*", "needs cuDNN, which is not in"),
        ("include/cudnn*", "has no cudnn.h to go with it"),
        ("include/cudnn_version.h", "includes cudnn_version.h, which is not beside it"),
        ("lib/libcudnn.so.8", "has headers, but no libcudnn.so.8"),
        ("lib/libcudnn_cnn_train*", "has headers, but no libcudnn_cnn_train.so"),
    ],
)
def test_a_missing_or_partial_cudnn_is_named(toolkit, removed, named):
    add_cudnn_8(root := toolkit("11.8.89"))
    for path in root.glob(removed):
        path.unlink()
    with pytest.raises(CannotRun, match=named):
        flavour(needs_cudnn=True)


@pytest.mark.parametrize(
    ("library", "named"),
    [
        (dict(cuda=12020), "built for CUDA 12.2, but .* is CUDA 11.8"),
        (dict(number=8902), "is cuDNN 8.9.2, but the headers .* are 8.6.0's"),
    ],
)
def test_a_library_that_does_not_suit_is_named(toolkit, library, named):
    add_cudnn_8(toolkit("11.8.89"), **library)
    with pytest.raises(CannotRun, match=named):
        flavour(needs_cudnn=True)


def test_a_cut_off_library_is_named(toolkit):
    add_cudnn_8(root := toolkit("11.8.89"))
    library = root / "lib/libcudnn.so.8"
    library.write_bytes(library.read_bytes()[:2000])
    with pytest.raises(CannotRun, match=r"libcudnn\.so\.8 cannot be used"):
        flavour(needs_cudnn=True)


@pytest.mark.parametrize("major", [4, 10])
def test_an_unsupported_cudnn_is_named(toolkit, major):
    add_library(toolkit("11.8.89"), "cudnn", "cudnn.h", f"#define CUDNN_MAJOR {major}\n")
    with pytest.raises(CannotRun, match=f"is version {major}, and Caffe can be built with 5 to 9"):
        flavour(needs_cudnn=True)


@pytest.fixture
def refusal_with(toolkit, tmp_path, monkeypatch):
    """Why cuda-cudnn cannot be made offline, given a driver's CUDA and its GPU."""

    def refusal(driver, gpu):
        compile_library(tmp_path / "libcuda.so.1", DRIVER % (driver, gpu // 10, gpu % 10))
        monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
        monkeypatch.setenv("CAFFE_FAULTS_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv(ORIGIN_VARIABLE, raising=False)
        with pytest.raises(CannotRun, match="use --caffe emulated-gpu") as refused:
            ensure_cuda_cudnn(BuildOptions(offline=True))
        return str(refused.value)

    return refusal


@pytest.mark.parametrize(
    ("driver", "gpu", "told"),
    [
        (12020, 86, "cuda-12.6 from conda-forge is not in"),
        (12080, 120, "cuda-12.9 from conda-forge is not in"),
        (11040, 86, "oldest toolkit is CUDA 12.6. Upgrade the driver to 525.60.13"),
        (11040, 37, "cannot compile for sm_37"),
    ],
)
def test_a_toolkit_too_new_for_the_driver_gives_way(toolkit, refusal_with, driver, gpu, told):
    nvcc = toolkit("13.0.88") / "bin/nvcc"
    refusal = refusal_with(driver, gpu)
    assert told in refusal and f"{nvcc} is CUDA 13.0" in refusal


def test_only_cudnn_is_fetched_for_a_toolkit_that_serves(toolkit, refusal_with):
    toolkit("11.4.152")
    assert "cudnn-8.9.7 from conda-forge is not in" in refusal_with(11040, 72)
