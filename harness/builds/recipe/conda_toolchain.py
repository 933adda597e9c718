"""The toolchain from conda-forge, for a system whose own cannot build Caffe."""

import platform
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...errors import CannotRun
from ..conda_forge import Environment, ensure_environment
from .system import PACKAGES
from .toolchain import CannotServe, Toolchain, read_protoc_version, read_versions

_SUBDIRS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
_GLIBC = "2.17"  # CentOS 7's
# The `conda` build's, so that the two share their downloads. Old forks like old libraries too.
_LIBRARIES = (
    "boost 1.72.*",
    "gflags 2.2.*",
    "glog 0.4.*",
    "hdf5 1.10.6.*",
    "leveldb 1.23.*",
    "libopencv 4.3.0.*",
    "libprotobuf 3.12.*",
    "lmdb 0.9.*",
    "openblas 0.3.25.*",
)
_PYTHON = (
    "python 3.8.*",
    "h5py",
    "libblas * *openblas",
    "libxcrypt",  # Python.h includes its header, which the sysroot lacks
    "numpy 1.24.*",
    "pillow 8.4.*",  # the next is 60 times the size
    "protobuf",
    "scikit-image 0.19.*",
    "scipy 1.10.*",
    "six",
)
# Nothing that Caffe loads uses these. They come with the compiler, scikit-image and Qt.
_UNUSED = (
    *("libsanitizer", "cytoolz", "dask-core", "pooch", "tk"),
    *("gst-plugins-base", "gstreamer", "libclang", "libpq", "mysql-libs", "nspr", "nss"),
)
# OpenCV's windows and videos add half to the download, so only a tree that uses them gets them.
_GUI = ("ffmpeg", "harfbuzz", "qt")
_USES_GUI = re.compile(
    rb"imshow|ShowImage|[nN]amedWindow|[wW]aitKey|Video(?:Capture|Writer)|CvCapture|Trackbar"
)
# What forks add, by the start of the header's name.
_EXTRAS = {"Eigen/": "eigen 3.4.*", "eigen3/": "eigen 3.4.*", "matio.h": "libmatio 1.5.*"}
_TURBOJPEG = {"turbojpeg.h": "libjpeg-turbo 2.1.0"}  # the solver refuses it beside OpenCV's jpeg
_SUPPLIED = (
    *("boost::", "cv::"),
    *("boost/", "gflags/", "glog/", "google/protobuf/", "leveldb/", "opencv2/"),
    *("H5", "hdf5", "jpeglib.h", "png.h", "snappy", "tiff", "zlib.h", *_EXTRAS, *_TURBOJPEG),
)
_MISSING = re.compile(r"error: (\S+): No such file|'(\S+)' file not found|reference to `(.+)'")


def has_what_is_missing(errors: str) -> bool:
    """Whether a compiler or a linker missed only headers and libraries that this toolchain has."""
    missing = ["".join(names) for names in _MISSING.findall(errors)]
    return bool(missing) and all(name.startswith(_SUPPLIED) for name in missing)


def ensure_conda_toolchain(offline: bool, code: Iterable[bytes] = ()) -> Toolchain:
    """With what this C++ `code` needs beyond Caffe's own libraries."""
    machine = platform.machine()
    if machine not in _SUBDIRS or platform.libc_ver()[0] != "glibc":
        raise CannotServe(
            f"conda-forge's toolchain is for glibc on {' and '.join(_SUBDIRS)}, and this is "
            f"{platform.libc_ver()[0] or 'another C library'} on {machine}."
        )
    subdir = _SUBDIRS[machine]
    pins = (f"gxx_impl_{subdir} 9.5.*", f"sysroot_{subdir} {_GLIBC}.*", *_LIBRARIES)
    try:
        prefix = ensure_environment(_environment(pins, b"".join(code)), offline, _finish)
    except CannotRun as error:
        raise CannotServe(str(error)) from error

    compiler, protoc = f"{prefix}/bin/{machine}-conda-linux-gnu-g++", f"{prefix}/bin/protoc"
    folders = (prefix / "include" / name for name in ("", "opencv4", "eigen3"))
    include_dirs = [str(folder) for folder in folders if folder.is_dir()]
    toolchain = Toolchain(
        compiler=compiler,
        include_dirs=include_dirs,
        link_flags=(),
        protoc=protoc,
        protoc_version=read_protoc_version(protoc),
        versions=f"{pins} {read_versions(compiler, include_dirs)}",
        python=f"{prefix}/bin/python",
        prefix=str(prefix),
    )
    libraries = (str(toolchain.find_library(package.libraries)) for package in PACKAGES)
    return replace(toolchain, link_flags=(*toolchain.search_flags, *libraries))


def _environment(pins: tuple[str, ...], code: bytes) -> Environment:
    def wanted(table: dict[str, str]) -> tuple[str, ...]:
        return tuple(sorted({spec for header, spec in table.items() if header.encode() in code}))

    has_gui = _USES_GUI.search(code)
    return Environment(
        name="toolchain",
        specs=(*pins, *_PYTHON, *wanted(_EXTRAS), *(["libgl"] if has_gui else [])),
        alone=wanted(_TURBOJPEG),
        omit=_UNUSED if has_gui else (*_UNUSED, *_GUI),
        glibc=_GLIBC,  # a library for a newer one could not be linked with this sysroot's
    )


def _finish(prefix: Path) -> None:
    # Its copy of protobuf would abort the `caffe` tool. Builds get a wheel of cv2 instead.
    for module in prefix.glob("lib/python3.8/site-packages/cv2*.so"):
        module.unlink()
    # The prefix is written there unquoted, so a space or a `%` in it would break every link.
    for specs in prefix.glob("lib/gcc/*/*/specs"):
        text = specs.read_bytes().replace(b"%%{!static:-rpath %b/lib}" % bytes(prefix), b"")
        specs.unlink()  # it may be a hard link into the downloads
        specs.write_bytes(text)
