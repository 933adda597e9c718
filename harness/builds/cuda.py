"""The `cuda` and `cuda-cudnn` builds: Caffe compiled by nvcc, for physical GPUs."""

import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..errors import CannotRun
from ..machine.devices import driver_cuda, gpu_architectures
from . import cuda_toolkit
from .cuda_downloads import download_toolkit, expect_driver_to_run
from .cuda_toolkit import Component, Toolkit
from .cudnn import Cudnn, chosen_cudnn, find_cudnn, require_cudnn
from .installation import BuildOptions, Installation
from .recipe.flavour import CudnnHeaders, Flavour
from .recipe.toolchain import CannotServe, Origin, allowed_origins
from .recipe.tree import ensure_installation
from .wheels import ensure_wheels

_LIBRARIES = {"cudart": "cuda_runtime.h", "cublas": "cublas_v2.h", "curand": "curand.h"}
# NVIDIA's own wheels, for a CUDA 13 that was installed as a compiler alone.
_CUDA_13_WHEELS = ("nvidia-cublas==13.1.0.3", "nvidia-curand==10.4.0.35")
# Only `caffe device_query` prints these fields, which CUDA 13 turned into attributes.
_CUDA_13_ATTRIBUTES = {
    "prop.clockRate": "cudaDevAttrClockRate",
    "prop.deviceOverlap": "cudaDevAttrGpuOverlap",
    "prop.kernelExecTimeoutEnabled": "cudaDevAttrKernelExecTimeout",
}
# Caffe's data layers ask for the CUDA device even in CPU mode, so they abort where there is none.
# These edits change that case alone: with a device, or in GPU mode, the same calls are made.
_CPU_MODE_WITHOUT_A_DEVICE = {
    "CUDA_CHECK(cudaGetDevice(&device));": (
        "if (Caffe::mode() == Caffe::CPU && cudaGetDevice(&device) != cudaSuccess) device = -1; "
        "else CUDA_CHECK(cudaGetDevice(&device));"
    ),
    "CUDA_CHECK(cudaSetDevice(device));": "if (device >= 0) CUDA_CHECK(cudaSetDevice(device));",
}


def ensure_cuda(options: BuildOptions, needs_cudnn: bool = False) -> Installation:
    """With the system's toolkit if that can serve, and else with conda-forge's."""
    wanted = [cuda_toolkit.parse_architecture(name) for name in options.cuda_archs]
    chosen_cudnn()  # a bad one is refused before any download
    refusals = []
    for origin in allowed_origins():
        try:
            flavour = cuda_flavour(origin, wanted, options.offline, needs_cudnn)
        except CannotRun as refusal:
            refusals.append(str(refusal))
            continue
        if refusals:  # told only when it is built
            flavour = replace(flavour, remark=f"{refusals[0].splitlines()[0]} Using conda-forge's.")
        try:
            return ensure_installation(flavour, options)
        except CannotServe as refusal:
            refusals.append(str(refusal))
    without = "To run the GPU code without CUDA, use --caffe emulated-gpu."
    raise CannotRun("\n".join([*dict.fromkeys(reversed(refusals)), without]))


def ensure_cuda_cudnn(options: BuildOptions) -> Installation:
    return ensure_cuda(options, needs_cudnn=True)


def cuda_flavour(origin: Origin, wanted: list[int], offline: bool, needs_cudnn: bool) -> Flavour:
    installed, driver = [] if wanted else gpu_architectures(), driver_cuda()
    if origin == "system":
        toolkit = cuda_toolkit.find_toolkit()
        expect_driver_to_run(toolkit.version, driver, str(toolkit.nvcc))
    else:
        nvcc = download_toolkit(wanted or installed, driver, offline)
        toolkit = cuda_toolkit.toolkit_of(str(nvcc))
    archs = cuda_toolkit.choose_architectures(wanted, installed, toolkit.architectures)
    components = [_require(toolkit, library, offline) for library in _LIBRARIES]
    may_download = "conda-forge" in allowed_origins()
    cudnn = (
        require_cudnn(toolkit, offline, may_download) if needs_cudnn else _cudnn_before_8(toolkit)
    )

    linked = [*components, *filter(None, [cudnn])]
    link_flags = [str(component.library) for component in linked]
    for folder in dict.fromkeys(str(component.library.parent) for component in linked):
        link_flags += ["-Xlinker", "-rpath", "-Xlinker", folder]
    return Flavour(
        name="cuda-cudnn" if needs_cudnn else "cuda",
        gpu=True,
        cuda_compiler=nvcc_command(toolkit, archs),
        include_dirs=_include_dirs(*components),
        cudnn=CudnnHeaders((str(cudnn.include_alone),), str(cudnn.version)) if cudnn else None,
        link_flags=tuple(link_flags),
        externals=" ".join([str(toolkit.version), *(c.library.resolve().name for c in components)]),
        translate=partial(_translate, toolkit),
    )


def _cudnn_before_8(toolkit: Toolkit) -> Cudnn | None:
    """What Caffe's own build would take. One that was asked for is never dropped."""
    if chosen := chosen_cudnn():
        if chosen.version >= (8,):
            raise CannotRun(
                f"CUDNN_ROOT holds cuDNN {chosen.version[0]}. Use the cuda-cudnn build, "
                "or unset it to build without cuDNN."
            )
        return chosen
    with suppress(CannotRun):
        cudnn = find_cudnn(toolkit) if toolkit.version < (11,) else None  # the last that 7 suits
        return cudnn if cudnn and cudnn.version < (8,) else None
    return None


def _include_dirs(*components: Component) -> tuple[str, ...]:
    """The compiler searches the system's anyway, and naming it would break #include_next."""
    folders = dict.fromkeys(str(component.include) for component in components)
    return tuple(folder for folder in folders if not folder.startswith("/usr/include"))


def nvcc_command(toolkit: Toolkit, archs: list[int]) -> tuple[str, ...]:
    return (
        str(toolkit.nvcc),
        # CUDA 10 stops at C++14, and CUDA 13's Thrust starts at C++17.
        "-std=c++17" if toolkit.version >= (12,) else "-std=c++14",
        "-O1",
        "-Xcompiler=-fPIC",
        "-w",
        *(f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in archs),
        f"-gencode=arch=compute_{archs[-1]},code=compute_{archs[-1]}",  # PTX, for newer GPUs
    )


def _require(toolkit: Toolkit, library: str, offline: bool) -> Component:
    component = toolkit.find(_LIBRARIES[library], library)
    if not component and toolkit.version[0] == 13 and library != "cudart":
        wheels = ensure_wheels(Path(sys.executable), _CUDA_13_WHEELS, offline, dependencies=False)
        component = toolkit.find(_LIBRARIES[library], library, wheels / "nvidia" / "cu13")
    if not component:
        release = "-".join(map(str, toolkit.version[:2]))
        raise CannotRun(
            f"The CUDA toolkit in {toolkit.root} has no {library}. From NVIDIA's repository:\n"
            f"  sudo apt-get install cuda-libraries-dev-{release}"
        )
    return component


def _translate(toolkit: Toolkit, path: str, text: str) -> str:
    if "NO_NVML" in text:  # NVML comes with the driver, which a build machine may lack
        text = "#define NO_NVML 1\n#line 1\n" + text.removeprefix("\ufeff")
    edits = _CPU_MODE_WITHOUT_A_DEVICE
    if path == "src/caffe/internal_thread.cpp" and all(f"  {call}" in text for call in edits):
        for call, guarded in edits.items():
            text = text.replace(f"  {call}", f"  {guarded}")
    if path == "src/caffe/common.cpp" and toolkit.version >= (13,):
        for field, attribute in _CUDA_13_ATTRIBUTES.items():
            query = f"cudaDeviceGetAttribute(&value, {attribute}, device)"
            text = text.replace(field, f"[&] {{ int value = 0; {query}; return value; }}()")
    return text
