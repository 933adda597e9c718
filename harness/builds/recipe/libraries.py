"""The libraries that a tree needs beyond Caffe's own, told from the headers that it includes."""

import re
from collections.abc import Iterable
from pathlib import Path

from .toolchain import Toolchain

# Each brings in other modules.
_OPENCV_BUNDLES = {
    "opencv": "calib3d features2d flann highgui ml objdetect photo video videoio",
    "highgui": "highgui videoio",
}
_HEADER = re.compile(r"(?:(boost|opencv2?)/)?([a-z]\w+)(?:/|\.h(?:pp)?$)")
# The flavour chooses these, and a copy that is installed may be of another version.
_NOT_BY_HEADER = re.compile(r"caffe|python|cu(?:da|blas|dnn|rand)|nccl|mkl")


def library_names(header: str) -> list[str]:
    """Those that it may belong to. Most of Boost is headers alone, and has none."""
    match = _HEADER.match(header)
    if not match or _NOT_BY_HEADER.match(match[2]):
        return []
    family, name = match.groups()
    if family == "boost":
        return [f"boost_{name}"]
    if family:
        modules = _OPENCV_BUNDLES.get("opencv" if family == "opencv" else name, name)
        return [f"opencv_{module}" for module in modules.split()]
    return [name]


def included_libraries(headers: Iterable[str], toolchain: Toolchain) -> list[Path]:
    """Those that are installed. The linker keeps only the ones that are called."""
    names = sorted({name for header in headers for name in library_names(header)})
    found = (toolchain.find_library([name]) or _boost_runtime(name, toolchain) for name in names)
    return [library for library in found if library]


def _boost_runtime(name: str, toolchain: Toolchain) -> Path | None:
    """All of Boost's headers come in one package, so a library serves without its -dev package."""
    known = toolchain.find_library(["boost_thread"]) if name.startswith("boost_") else None
    if not known:
        return None
    library = known.resolve().with_name(known.resolve().name.replace("boost_thread", name))
    return library if library.exists() else None
