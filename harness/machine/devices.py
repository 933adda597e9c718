"""The machine's GPUs: which the driver has, and whether this user may open their files."""

import os
import stat
import subprocess
import sys
from pathlib import Path

from .cuda import Version, cuda_version
from .files import ROOT

# Desktop drivers, WSL, JetPack 4, and JetPack 5 and later.
_GPU_DEVICES = ("dev/nvidiactl", "dev/dxg", "dev/nvhost-ctrl-gpu", "dev/nvgpu/igpu0/ctrl")
# Without the first, CUDA fails with error 100. From JetPack 6, without the second, with 801.
_JETSON_DEVICES = ("dev/nvmap", "dev/dri/renderD*")
# Asks the driver, as Jetsons have no nvidia-smi. 75 and 76 are the capability's two attributes.
_PRINT_CAPABILITIES = """
import ctypes
driver, count, digit = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), ctypes.c_int()
if driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0:
    for device in range(count.value):
        for attribute in (75, 76):
            driver.cuDeviceGetAttribute(ctypes.byref(digit), attribute, device)
            print(digit.value, end="")
        print()
"""
_PRINT_VERSION = """
import ctypes
driver, version = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
if driver.cuInit(0) == 0 and driver.cuDriverGetVersion(ctypes.byref(version)) == 0:
    print(version.value)
"""


def gpu_architectures(visible_only: bool = False) -> list[int]:
    """The compute capability of each GPU, or of each that CUDA_VISIBLE_DEVICES leaves."""
    return _ask_driver(_PRINT_CAPABILITIES, visible_only)


def driver_cuda() -> Version | None:
    """The newest CUDA that the driver supports, if there is one that works."""
    return next(map(cuda_version, _ask_driver(_PRINT_VERSION)), None)


def _ask_driver(script: str, visible_only: bool = False) -> list[int]:
    env = {n: v for n, v in os.environ.items() if visible_only or n != "CUDA_VISIBLE_DEVICES"}
    command = [sys.executable, "-I", "-S", "-c", script]
    try:  # in another process, since a broken driver may hang or crash its caller
        answer = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    except subprocess.TimeoutExpired:
        return []
    return [int(word) for word in answer.stdout.split() if word.isdigit()]


def has_gpu_devices(root: Path = ROOT) -> bool:
    return any(os.path.exists(root / device) for device in _GPU_DEVICES)


def closed_gpu_devices(root: Path, jetson: bool) -> dict[Path, int]:
    """Those that this user cannot open and their group can, each with that group's number."""
    patterns = (*_GPU_DEVICES, *(_JETSON_DEVICES if jetson else ()))
    present = {path: path.stat() for pattern in patterns for path in sorted(root.glob(pattern))}
    return {
        path: status.st_gid
        for path, status in present.items()
        if status.st_mode & stat.S_IRGRP and not os.access(path, os.R_OK)
    }
