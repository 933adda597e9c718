"""Asks a Caffe what it is and what it can do. Each question is a run of its own."""

import base64
import ctypes
import os
import platform
import sys

import caffe
import numpy as np

MYPY = False
if MYPY:
    from typing import Any

    from . import cuda_versions
    from .launch import loaded_libraries, mapped_files
    from .measure import report
else:
    import cuda_versions
    from launch import loaded_libraries, mapped_files
    from measure import report

_RELU = (
    'input: "data" input_dim: 1 input_dim: 1 input_dim: 1 input_dim: 2 '
    'layer { name: "out" type: "ReLU" bottom: "data" top: "out" %s }'
)


def build_net(text, on_cpu=True):
    # type: (str, bool) -> Any
    if on_cpu:
        caffe.set_mode_cpu()  # some forks start in GPU mode, and crash unless one is chosen
    with open("probe.prototxt", "w") as out:
        out.write(text)
    return caffe.Net("probe.prototxt", caffe.TEST)


def basics():
    # type: () -> None
    report(package=os.path.dirname(os.path.abspath(caffe.__file__)))
    if not (hasattr(caffe, "Net") and hasattr(caffe, "get_solver")):
        return
    from caffe.proto import caffe_pb2

    owners = {"caffe": caffe, "Net": caffe.Net, "Solver": caffe.SGDSolver}
    report(
        python=platform.python_version(),
        machine=platform.machine(),
        numpy=np.__version__,
        numpy_folder=os.path.dirname(os.path.dirname(os.path.abspath(np.__file__))),
        version=getattr(caffe, "__version__", None),
        calls=[name + "." + call for name, owner in owners.items() for call in dir(owner)],
        schema=base64.b64encode(caffe_pb2.DESCRIPTOR.serialized_pb).decode(),
        libraries=mapped_files(),
        lmdb=max([0] + [lmdb_version(each) for each in loaded_libraries("liblmdb")]),
        layer_types=list(getattr(caffe, "layer_type_list", list)()),
    )


def lmdb_version(library):
    # type: (ctypes.CDLL) -> int
    major = ctypes.c_int()
    library.mdb_version(ctypes.byref(major), None, None)
    return major.value


def unknown_layer():
    # type: () -> None
    """Builds without layer_type_list() still name their layer types when refusing one."""
    build_net('layer { name: "probe" type: "NoSuchLayer" top: "probe" }')


def database(backend):
    # type: (str) -> None
    build_net(
        'layer { name: "probe" type: "Data" top: "data" '
        'data_param { source: "no/such/database" batch_size: 1 backend: %s } }' % backend
    )


def filler(kind):
    # type: (str) -> None
    build_net(
        'layer { name: "probe" type: "DummyData" top: "data" dummy_data_param { '
        'num: 1 channels: 1 height: 2 width: 2 data_filler { type: "%s" } } }' % kind
    )


def empty_blob():
    # type: () -> None
    build_net(_RELU % "").blobs["data"].reshape(0, 1, 1, 1)


def cudnn_engine():
    # type: () -> None
    build_net(_RELU % "relu_param { engine: CUDNN }")


def opencv():
    # type: () -> None
    import cv2

    report(
        version=cv2.__version__,
        groups_rectangles=hasattr(cv2, "groupRectangles"),
        libraries=mapped_files(),
    )


def module(name):
    # type: (str) -> None
    __import__(name)
    report(file=getattr(sys.modules[name], "__file__", None))


def device_count():
    # type: () -> int
    count = ctypes.c_int(1)
    for driver in loaded_libraries("libcuda.so"):
        driver.cuDeviceGetCount(ctypes.byref(count))
    for emulated in loaded_libraries("libemulated_cuda."):
        emulated.cudaGetDeviceCount(ctypes.byref(count))
    return count.value


def emulated_kernels():
    # type: () -> list[str]
    for emulated in loaded_libraries("libemulated_cuda."):
        listing = emulated.emulated_cuda_kernels
        listing.restype = ctypes.c_char_p
        return list(listing().decode("utf-8", "replace").splitlines())
    return []


def cuda():
    # type: () -> None
    report(**cuda_versions.read())


def discrete_gpus():
    # type: () -> None
    report(all_discrete=cuda_versions.all_discrete())


def gpu():
    # type: () -> None
    """set_mode_gpu() succeeds on any build: only a forward pass shows that a GPU works."""
    caffe.set_mode_gpu()
    caffe.set_device(0)
    net = build_net(_RELU % "", on_cpu=False)
    net.blobs["data"].data.flat = [-1, 2]
    net.forward()
    report(output=net.blobs["out"].data.ravel(), libraries=mapped_files(), count=device_count())
    report(kernels=emulated_kernels())
