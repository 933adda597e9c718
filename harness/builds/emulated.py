"""The `emulated-gpu` build: Caffe's own .cu files, compiled for the host against our runtime."""

from dataclasses import replace
from pathlib import Path

from .. import emulation
from ..emulation.gaps import explain
from ..emulation.translation import translate
from .installation import BuildOptions, Installation
from .python2 import python_2_line
from .recipe.flavour import Flavour
from .recipe.tree import ensure_installation
from .source import python_27

EMULATED = Flavour(
    name="emulated-gpu",
    gpu=True,
    overlay=Path(emulation.__file__).parent / "native",
    include_dirs=("overlay/include",),
    defines=("EMULATED_CUDA",),
    # Results are labelled as emulated when a library of this name is loaded.
    libraries={"libemulated_cuda.so": ("overlay/runtime/*.cpp",)},
    translate=translate,
    explain=explain,
)


def ensure_emulated(options: BuildOptions) -> Installation:
    """There is no emulated twin of source-py27 to name, so the tree chooses its Python."""
    tree = options.source_tree
    if tree and not options.python and python_2_line(tree / "python" / "caffe"):
        return ensure_installation(replace(EMULATED, python=python_27(options.offline)), options)
    return ensure_installation(EMULATED, options)
