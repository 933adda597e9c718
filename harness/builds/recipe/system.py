"""The compiler and libraries that the system supplies, as Debian and Ubuntu package them."""

import os
import platform
import shutil
from collections.abc import Iterable
from dataclasses import dataclass

from ...errors import CannotRun
from .commands import CommandFailed
from .failure import unfit
from .toolchain import (
    CannotServe,
    Toolchain,
    absent_headers,
    library_of_compiler,
    read_protoc_version,
    read_versions,
)

_INCLUDE_DIRS = ("/usr/include/hdf5/serial", "/usr/include/opencv4")


@dataclass(frozen=True)
class _Package:
    name: str
    header: str
    libraries: tuple[str, ...] = ()  # alternative names; the first that exists is linked


PACKAGES = (
    _Package("libboost-filesystem-dev", "boost/filesystem.hpp", ("boost_filesystem",)),
    _Package("libboost-thread-dev", "boost/thread.hpp", ("boost_thread",)),
    _Package("libgflags-dev", "gflags/gflags.h", ("gflags",)),
    _Package("libgoogle-glog-dev", "glog/logging.h", ("glog",)),
    _Package("libhdf5-dev", "hdf5.h", ("hdf5_serial", "hdf5")),
    _Package("libhdf5-dev", "hdf5_hl.h", ("hdf5_serial_hl", "hdf5_hl")),
    _Package("libleveldb-dev", "leveldb/db.h", ("leveldb",)),
    _Package("liblmdb-dev", "lmdb.h", ("lmdb",)),
    _Package("libopenblas-dev", "cblas.h", ("openblas",)),
    _Package("libopencv-core-dev", "opencv2/core/core.hpp", ("opencv_core",)),
    _Package("libopencv-imgproc-dev", "opencv2/imgproc/imgproc.hpp", ("opencv_imgproc",)),
    # Caffe includes highgui only for imread, which moved to imgcodecs in OpenCV 3.
    _Package(
        "libopencv-highgui-dev",
        "opencv2/highgui/highgui.hpp",
        ("opencv_imgcodecs", "opencv_highgui"),
    ),
    _Package("libprotobuf-dev", "google/protobuf/message.h", ("protobuf",)),
)


def compiler_name() -> str:
    return os.environ.get("CXX") or "g++"


def release() -> str:
    """Cheap to read, and changes when the system's libraries may change their interfaces."""
    try:
        fields = platform.freedesktop_os_release()
    except OSError:
        fields = {}
    return f"{fields.get('ID')} {fields.get('VERSION_ID')} {platform.machine()}"


def find_system() -> Toolchain:
    """Find everything, or name every missing package at once."""
    if platform.system() != "Linux":
        raise CannotRun("Caffe is compiled on Linux only. Use the Docker image.")
    compiler = shutil.which(compiler_name())
    if not compiler and compiler_name() != "g++":
        raise CannotServe(f"CXX is '{compiler_name()}', which is not a program.")
    if not compiler:
        others = ["libboost-python-dev", "protobuf-compiler", "python3-dev"]
        raise missing_packages(["g++", *others, *(package.name for package in PACKAGES)])
    try:
        return _around(compiler)
    except CommandFailed as failure:
        raise unfit("system", failure) from failure


def _around(compiler: str) -> Toolchain:
    include_dirs = tuple(folder for folder in _INCLUDE_DIRS if os.path.isdir(folder))
    command = [compiler, *(f"-I{folder}" for folder in include_dirs)]
    absent = absent_headers(command, (package.header for package in PACKAGES), None)
    libraries = [library_of_compiler(compiler, package.libraries) for package in PACKAGES]
    found = zip(PACKAGES, libraries, strict=True)
    missing = [each.name for each, library in found if each.header in absent or not library]
    protoc = shutil.which("protoc")
    if missing or not protoc:
        raise missing_packages([*missing, *([] if protoc else ["protobuf-compiler"])])

    # Before Boost 1.69 its other libraries need this one. 1.89 removed it.
    libraries.append(library_of_compiler(compiler, ["boost_system"]))
    return Toolchain(
        compiler=compiler,
        include_dirs=include_dirs,
        link_flags=tuple(map(str, filter(None, libraries))),
        protoc=protoc,
        protoc_version=read_protoc_version(protoc),
        versions=f"{release()} {read_versions(compiler, include_dirs)}",
    )


def missing_packages(names: list[str]) -> CannotServe:
    others = len(set(names)) - 1
    return CannotServe(
        f"The system toolchain lacks {names[0]}{f' and {others} more' if others else ''}.\n"
        f"To complete it, on Debian or Ubuntu:\n  {install_command(names)}"
    )


def install_command(packages: Iterable[str]) -> str:
    return f"sudo apt-get install --no-install-recommends {' '.join(sorted(set(packages)))}"
