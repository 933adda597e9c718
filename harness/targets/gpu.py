"""What GPU a target has, and sharing it between workers."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from ..reports.result import Evidence
from .running.run import Run


@dataclass(frozen=True)
class Gpu:
    evidence: Evidence | None = None
    count: int = 0
    reason: str | None = None  # why there is none, and how to get one
    cpu_only_build: bool = False
    broken: bool = False  # it fails, and not for want of a driver or a device
    kernels: tuple[str, ...] = ()  # an emulated one's, each as "FILE NAME"


def gpu_from_probe(run: Run) -> Gpu:
    if run.ok:
        names = [Path(path).name for path in run["libraries"]]
        if any(name.startswith("libemulated_cuda.") for name in names):
            return Gpu("emulated-gpu", run["count"], kernels=tuple(run["kernels"]))
        if any(name.startswith("libcuda.so") for name in names):
            return Gpu("gpu", run["count"])
        return Gpu(reason="no driver: GPU mode ran without loading NVIDIA's libcuda")
    if "CPU-only" in run.ending:
        reason = "a CPU-only build: use --caffe cuda, or --caffe emulated-gpu without a GPU"
        return Gpu(reason=reason, cpu_only_build=True)
    if "driver version is insufficient" in run.ending or "stub library" in run.ending:
        return Gpu(reason="no driver, or one too old for this CUDA: install NVIDIA's driver")
    if "no CUDA-capable device" in run.ending:
        return Gpu(reason="no visible GPU: check CUDA_VISIBLE_DEVICES and container access")
    reason = f"a GPU forward pass fails ({run.ending}): see `caffe-faults doctor`"
    return Gpu(reason=reason, broken=True)


def visible_devices(count: int) -> list[str]:
    """The names by which CUDA_VISIBLE_DEVICES selects each of the `count` devices."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = [name.strip() for name in listed.split(",")] if listed else map(str, range(count))
    return list(names)[:count]


@contextmanager
def gpu_slot(devices: list[str], runs_per_gpu: int) -> Iterator[str]:
    """Waits for a place on one of the devices, taking the least busy, and yields its name."""
    from filelock import FileLock, Timeout

    folder = Path(tempfile.gettempdir(), f"caffe-faults-gpus-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    while True:
        for place, device in product(range(runs_per_gpu), devices):
            lock = FileLock(folder / f"{device.replace('/', '-')}.{place}.lock")
            try:
                held = lock.acquire(blocking=False)
            except Timeout:
                continue
            with held:
                yield device
            return
        time.sleep(0.02)
