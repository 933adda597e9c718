"""The CPU builds from source: as it is, as it was before May 2016, and for Python 2.7."""

import re

from ..errors import CannotRun
from .conda_forge import Environment, ensure_environment, ensure_package
from .installation import BuildOptions, Installation
from .recipe.flavour import Flavour, PythonKit
from .recipe.tree import ensure_installation

_PYTHON_27 = Environment("python2.7", specs=("python 2.7.*",), alone=("boost 1.72.0 py27*",))
_GUARD = "if (count_ != 0) {"


def ensure_source(options: BuildOptions) -> Installation:
    return ensure_installation(Flavour("source"), options)


def ensure_unguarded(options: BuildOptions) -> Installation:
    return ensure_installation(Flavour("source-unguarded", translate=remove_guard), options)


def ensure_py27(options: BuildOptions) -> Installation:
    return ensure_installation(Flavour("source-py27", python=python_27(options.offline)), options)


def remove_guard(path: str, text: str) -> str:
    """Let Blob::Reshape divide by a count of zero, as it does in forks made before May 2016."""
    if path != "src/caffe/blob.cpp":
        return text
    text = text.replace(_GUARD, "{")
    if not re.search(r"CHECK_GE\(shape\[i\], 0\);\s*\{?\s*CHECK_LE\(.*INT_MAX / count_", text):
        raise CannotRun(
            f"source-unguarded removes `{_GUARD}` from Blob::Reshape, but {path} has been "
            "rewritten there. Use the `source` build for this tree."
        )
    return text


def python_27(offline: bool) -> PythonKit:
    """Distributions have dropped Python 2.7, so it and its companions come from conda-forge."""
    prefix = ensure_environment(_PYTHON_27, offline)
    return PythonKit(
        executable=prefix / "bin" / "python2.7",
        boost_include=ensure_package("boost-cpp 1.72.0", offline) / "include",
        boost_library=prefix / "lib" / "libboost_python27.so",
        protoc=ensure_package("libprotobuf 3.12.*", offline) / "bin" / "protoc",
        # OpenCV's codecs load a newer libffi, on which this interpreter's ctypes aborts.
        own_libraries=(prefix / "lib" / "libffi.so",),
    )
