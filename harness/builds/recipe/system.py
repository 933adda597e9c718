"""The compiler and libraries that the system supplies, as Debian and Ubuntu package them."""

import os
import platform
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ...errors import CannotRun
from .commands import run

_INCLUDE_DIRS = ("/usr/include/hdf5/serial", "/usr/include/opencv4")


@dataclass(frozen=True)
class _Package:
    name: str
    header: str
    libraries: tuple[str, ...] = ()  # alternative names; the first that exists is linked


_PACKAGES = (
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
_VERSIONS = """
#include <boost/version.hpp>
#include <google/protobuf/stubs/common.h>
#include <opencv2/core/version.hpp>
#include <H5public.h>
BOOST_VERSION GOOGLE_PROTOBUF_VERSION CV_VERSION H5_VERS_INFO __VERSION__
"""


@dataclass(frozen=True)
class System:
    compiler: str
    include_dirs: tuple[str, ...]
    link_flags: tuple[str, ...]
    protoc: str
    protoc_version: tuple[int, ...]
    versions: str  # changes when objects compiled earlier may no longer be valid


def compiler_name() -> str:
    return os.environ.get("CXX") or "g++"


def release() -> str:
    """Cheap to read, and changes when the system's libraries may change their interfaces."""
    try:
        fields = platform.freedesktop_os_release()
    except OSError:
        fields = {}
    return f"{fields.get('ID')} {fields.get('VERSION_ID')} {platform.machine()}"


def find_system(also_missing: Iterable[str] = ()) -> System:
    """Find everything, or name every missing package at once."""
    if platform.system() != "Linux":
        raise CannotRun("Caffe is compiled on Linux only. Use the Docker image.")
    compiler, protoc = shutil.which(compiler_name()), shutil.which("protoc")
    missing = [*also_missing, *([] if protoc else ["protobuf-compiler"])]
    if not compiler:
        if compiler_name() != "g++":
            raise CannotRun(f"CXX is '{compiler_name()}', which is not a program. Unset it.")
        raise missing_packages(["g++", *missing, *(package.name for package in _PACKAGES)])

    include_dirs = tuple(folder for folder in _INCLUDE_DIRS if os.path.isdir(folder))
    preprocess = [compiler, "-E", "-P", "-xc++", *(f"-I{folder}" for folder in include_dirs), "-"]
    tests = "".join(f'#if !__has_include(<{p.header}>)\n"{p.name}"\n#endif\n' for p in _PACKAGES)
    missing += re.findall(r'"(.+)"', run("look for headers", preprocess, stdin=tests))
    libraries = {package: find_library(package.libraries) for package in _PACKAGES}
    missing += [package.name for package, library in libraries.items() if not library]
    if missing or not protoc:
        raise missing_packages(missing)

    # Before Boost 1.69 its other libraries need this one. 1.89 removed it.
    linked = [*libraries.values(), *filter(None, [find_library(["boost_system"])])]
    versions = run("read library versions", preprocess, stdin=_VERSIONS).strip().splitlines()[-1]
    protoc_version = re.findall(r"\d+", run("run protoc", [protoc, "--version"]))
    return System(
        compiler=compiler,
        include_dirs=include_dirs,
        link_flags=tuple(map(str, linked)),
        protoc=protoc,
        protoc_version=tuple(map(int, protoc_version)),
        versions=f"{release()} {versions}",
    )


def find_library(names: Iterable[str]) -> Path | None:
    """The first of these shared libraries that the linker would find."""
    if not shutil.which(compiler_name()):
        return None
    for name in names:
        asked = [compiler_name(), f"-print-file-name=lib{name}.so"]
        path = Path(run("look for libraries", asked).strip())
        if path.is_absolute():
            return path
    return None


def missing_packages(names: Iterable[str]) -> CannotRun:
    return CannotRun(
        "Compiling Caffe needs system packages that are missing. On Debian or Ubuntu:\n"
        f"  {install_command(names)}"
    )


def install_command(packages: Iterable[str]) -> str:
    return f"sudo apt-get install --no-install-recommends {' '.join(sorted(set(packages)))}"
