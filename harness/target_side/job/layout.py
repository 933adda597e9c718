"""Sets a job up, and says what Caffe made of it."""

import ctypes

import caffe

from .opening import Opened
from .session import loaded_libraries, tell
from .values import weight_flaws

MYPY = False
if MYPY:
    from typing import Any


def describe(task):
    # type: (dict[str, Any]) -> Opened
    if task["gpus"]:
        tell(free_gpu_memory=free_gpu_memory())
    if len(task["gpus"]) > 1 and hasattr(caffe, "set_solver_count"):
        caffe.set_solver_count(len(task["gpus"]))
    job = Opened(task["job"])
    tell(
        nets=[describe_net(*each) for each in zip(job.nets, job.places, job.loaded)],
        iteration=job.solver.iter if job.solver else 0,
    )
    return job


def describe_net(net, places, loaded):
    # type: (Any, list[int], list[int]) -> dict[str, Any]
    names = list(net._blob_names)
    return {
        "shapes": {name: list(blob.shape) for name, blob in zip(names, net._blobs)},
        "weights": [[list(blob.shape) for blob in net.layers[place].blobs] for place in places],
        "has_loss": any(net._blob_loss_weights),
        "loaded": loaded,
        "flaws": weight_flaws(net, places),
    }


def free_gpu_memory():
    # type: () -> int | None
    """Asks the CUDA library that this Caffe has loaded."""
    for name, call in (
        ("libemulated_cuda.", "cudaMemGetInfo"),
        ("libcudart.", "cudaMemGetInfo"),
        ("libcuda.", "cuMemGetInfo_v2"),
    ):
        for library in loaded_libraries(name):
            ask = getattr(library, call, None)
            free, total = ctypes.c_size_t(), ctypes.c_size_t()
            if ask and ask(ctypes.byref(free), ctypes.byref(total)) == 0:
                return free.value
    return None
