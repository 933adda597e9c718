"""What a case can ask of its target. An unmet need skips the case, and says how to meet it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..targets.target import Target


@dataclass(frozen=True)
class Need:
    what: str  # as the catalogue lists it
    met: Callable[["Target"], object]
    how: str  # to meet it
    is_scope: bool = False  # the case is about code that only some forks have: others leave it out

    @property
    def reason(self) -> str:
        return f"needs {self.what}: {self.how}"


def layer(*types: str) -> Need:
    return Need(
        f"the {' and '.join(types)} layer",
        lambda target: target.layer_types.issuperset(types),
        "use a build that registers it",
    )


def call(name: str) -> Need:
    """`name` is "caffe.NAME", "Net.NAME" or "Solver.NAME"."""
    return Need(f"pycaffe's {name}", lambda target: target.has_call(name), "use a newer Caffe")


def field(path: str) -> Need:
    """`path` is a field of caffe.proto, such as "SolverParameter.iter_size"."""
    return Need(path, lambda target: target.schema.has_field(path), "use a Caffe that has it")


def solver(kind: str) -> Need:
    """`kind` is one of Caffe's own six, such as "Adam"."""
    return Need(
        f"the {kind} solver", lambda target: target.has_solver(kind), "use a Caffe that has it"
    )


def filler(kind: str) -> Need:
    return Need(
        f"the {kind} filler", lambda target: target.has_filler(kind), "use a Caffe that has it"
    )


def module(name: str) -> Need:
    how = "install it for the target's interpreter"
    return Need(f"the module {name}", lambda target: target.has_module(name), how)


python_layers = Need(
    "Python layers", lambda target: "Python" in target.layer_types, "build WITH_PYTHON_LAYER"
)
opencv = Need(
    "a Caffe with OpenCV", lambda target: "ImageData" in target.layer_types, "build with USE_OPENCV"
)
empty_blobs = Need(
    "a Caffe whose blobs may be empty", lambda target: target.has_empty_blobs, "use a newer Caffe"
)
hdf5 = layer("HDF5Data")
lmdb = Need("LMDB", lambda target: target.has_database("LMDB"), "build with USE_LMDB")
leveldb = Need("LevelDB", lambda target: target.has_database("LEVELDB"), "build with USE_LEVELDB")
tool = Need(
    "the caffe tool",
    lambda target: target.tool,
    "build it beside pycaffe, against the same libcaffe",
)
cpu_only_build = Need(
    "a CPU-only build", lambda target: target.gpu.cpu_only_build, "use --caffe conda"
)
cudnn_engine = Need(
    "a Caffe built with cuDNN",
    lambda target: target.cudnn,
    "use --caffe cuda-cudnn, or --caffe emulated-cudnn without a GPU",
)
physical_gpu = Need(
    "a physical GPU", lambda target: target.gpu.evidence == "gpu", "use --caffe cuda on one"
)
cudnn = Need(
    "a Caffe that loads cuDNN", lambda target: target.cuda.stack.cudnn, "build with USE_CUDNN"
)
own_memory = Need(
    "a GPU with memory of its own",
    lambda target: not target.gpu_may_share_memory,
    "an integrated one, such as a Jetson's, shares the system's, so use --caffe emulated-gpu",
)
whole_card = Need(
    "permission to fill the GPU's memory",
    lambda target: os.environ.get("CAFFE_FAULTS_FILL_GPU") == "1",
    "set CAFFE_FAULTS_FILL_GPU=1, without -n, on a card that nothing else uses",
)
