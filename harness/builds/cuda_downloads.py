"""NVIDIA's compiler and libraries from conda-forge, in the release that this machine can run."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import CannotRun
from ..machine.cuda import CudaStack, Version, dotted, oldest_driver
from ..machine.jetson import find_jetson
from .conda_forge import Environment, ensure_environment

# Each release, by the newest GPU that it knows. The first is smaller, and runs on older systems.
_TOOLKITS = {90: (12, 6), 121: (12, 9)}
_OLDEST_GPU = 50
_PARTS = ("cuda-nvcc-impl", "cuda-cudart-dev", "libcublas-dev", "libcurand-dev")
# For each CUDA from this one on. 8.9 knows no GPU after sm_90, and 9.11 none before sm_75.
_CUDNN: dict[Version, str] = {(0,): "7.6.5", (11,): "8.9.7", (12, 8): "9.10.2", (13,): "9.20.0"}


def download_toolkit(archs: Sequence[int], driver: Version | None, offline: bool) -> Path:
    """The nvcc of a toolkit for these GPUs. `driver` is the newest CUDA that the driver runs."""
    newest = min(max(archs, default=0), max(_TOOLKITS))
    release = next(release for arch, release in _TOOLKITS.items() if newest <= arch)
    if find_jetson():
        raise CannotRun("conda-forge's CUDA does not run on a Jetson, which needs JetPack's.")
    if min(archs, default=_OLDEST_GPU) < _OLDEST_GPU:
        raise CannotRun(
            f"conda-forge's oldest nvcc, CUDA 12's, cannot compile for sm_{min(archs)}. "
            "Set CUDA_HOME to an older toolkit."
        )
    expect_driver_to_run(release, driver, "conda-forge's oldest toolkit")
    specs = (f"cuda-version {dotted(release)}.*", *_PARTS)
    prefix = ensure_environment(Environment(f"cuda-{dotted(release)}", specs), offline)
    return prefix / "bin" / "nvcc"


def download_cudnn(cuda: Version, offline: bool) -> Path:
    """The prefix of a cuDNN for this CUDA, whose own cuBLAS it will use."""
    if find_jetson():
        raise CannotRun("conda-forge's cuDNN does not run on a Jetson, which needs JetPack's.")
    version = _CUDNN[max(first for first in _CUDNN if first <= cuda)]
    family = "cuda-version" if cuda >= (12,) else "cudatoolkit"
    specs = (f"cudnn {version}.*", f"{family} {dotted(cuda[:2])}.*")
    environment = Environment(f"cudnn-{version}", specs, omit=("cudatoolkit", "libcublas"))
    return ensure_environment(environment, offline)


def expect_driver_to_run(cuda: Version, driver: Version | None, toolkit: str) -> None:
    if driver and CudaStack(driver_cuda=driver).driver_runs(cuda) is False:
        needed = oldest_driver(cuda)
        raise CannotRun(
            f"The driver supports only CUDA {dotted(driver)}, and {toolkit} is CUDA "
            f"{dotted(cuda[:2])}. Upgrade the driver{f' to {dotted(needed)}' if needed else ''}, "
            f"or set CUDA_HOME to a CUDA {dotted(driver)} toolkit."
        )
