"""Finds NVIDIA's cuDNN, and says what is wrong with it before anything is compiled."""

import os
import platform
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ..errors import CannotRun
from ..machine.cuda import Version, cuda_version, cudnn_version, dotted, release_family
from .cache import cache_root, digest, ensure_folder
from .cuda_downloads import download_cudnn
from .cuda_toolkit import Component, Toolkit, library_in
from .wheels import ensure_wheel

SUPPORTED = range(5, 10)
# NVIDIA's own wheel, for a CUDA 13 that was installed as a compiler alone.
_CUDA_13_WHEEL = "nvidia-cudnn-cu13==9.24.0.43"
# From cuDNN 8 on, libcudnn.so only opens these, at the first call that needs each.
_PARTS = {8: ("ops_infer", "ops_train", "cnn_infer", "cnn_train"), 9: ("graph", "ops", "cnn")}
_INCLUDED = re.compile(r'^\s*#\s*include\s*["<](cudnn\w*\.h)', re.MULTILINE)
_PRINT_VERSIONS = """
import ctypes, sys
library = ctypes.CDLL(sys.argv[1])
print(library.cudnnGetVersion(), getattr(library, "cudnnGetCudartVersion", int)())
"""


@dataclass(frozen=True)
class Cudnn(Component):
    version: Version

    @property
    def include_alone(self) -> Path:
        """Its headers without the rest of /usr/include, which conda-forge's g++ must not see."""
        among_others = self.include.is_relative_to("/usr/include")
        return _under_plain_names(self.include, ".h") if among_others else self.include


def chosen_cudnn() -> Cudnn | None:
    """The one in CUDNN_ROOT, if that is set."""
    if not (chosen := os.environ.get("CUDNN_ROOT")):
        return None
    if not (found := _cudnn_in(Path(chosen).absolute())):
        raise CannotRun(f"CUDNN_ROOT ({chosen}) has no include/cudnn.h and no lib/libcudnn.so.")
    return found


def find_cudnn(toolkit: Toolkit) -> Cudnn | None:
    """In CUDNN_ROOT if that is set, else in the toolkit or the system. None if nowhere."""
    if chosen := chosen_cudnn():
        return chosen
    problems = []
    for root in (toolkit.root, Path("/usr")):
        try:
            if found := _cudnn_in(root):
                return found
        except CannotRun as problem:
            problems.append(problem)
    if problems:
        raise problems[0]
    return None


def require_cudnn(toolkit: Toolkit, offline: bool, may_download: bool) -> Cudnn:
    """One that the user named is never replaced."""
    try:
        return _suitable(_installed(toolkit, offline), toolkit)
    except CannotRun as problem:
        if chosen_cudnn() or not may_download:
            raise
        try:
            return _suitable(_cudnn_in(download_cudnn(toolkit.version, offline)), toolkit)
        except CannotRun as error:
            raise CannotRun(f"{error}\n{problem}") from error


def _installed(toolkit: Toolkit, offline: bool) -> Cudnn | None:
    cudnn = find_cudnn(toolkit)
    if not cudnn and toolkit.version[0] == 13:
        wheel = ensure_wheel(Path(sys.executable), _CUDA_13_WHEEL, offline)
        cudnn = _cudnn_in(wheel / "nvidia" / "cudnn")
    return cudnn


def _suitable(cudnn: Cudnn | None, toolkit: Toolkit) -> Cudnn:
    if not cudnn:
        raise CannotRun(
            f"The cuda-cudnn build needs cuDNN, which is not in {toolkit.root} or /usr. Install it "
            "with its headers (from NVIDIA's repository, libcudnn8-dev or "
            f"libcudnn9-dev-cuda-{toolkit.version[0]}), or set CUDNN_ROOT."
        )
    _expect_it_to_suit(cudnn, toolkit)
    return cudnn


def _cudnn_in(root: Path) -> Cudnn | None:
    include = _headers_in(root)
    if not include:
        if library := library_in(root, "cudnn"):
            raise CannotRun(f"{library} has no cudnn.h to go with it. Install cuDNN's dev package.")
        return None
    version = _header_version(include)
    if version[0] not in SUPPORTED:
        raise CannotRun(
            f"The cuDNN in {root} is version {dotted(version)}, and Caffe can be built with "
            f"{SUPPORTED[0]} to {SUPPORTED[-1]}. Set CUDNN_ROOT to one of those."
        )
    library = library_in(root, "cudnn", version[0])
    parts = _PARTS.get(version[0], ()) if library else ()
    missing = [] if library else [f"libcudnn.so.{version[0]}"]
    missing += [f"libcudnn_{p}.so" for p in parts if not library_in(root, f"cudnn_{p}", version[0])]
    if missing or not library:
        raise CannotRun(
            f"cuDNN {dotted(version)} in {root} is incomplete: it has headers, but no "
            f"{', '.join(missing)}. Install all of it, or set CUDNN_ROOT to another."
        )
    return Cudnn(include, library, version)


def _headers_in(root: Path) -> Path | None:
    folders = (root / "include", root / "include" / f"{platform.machine()}-linux-gnu")
    for folder in folders:
        if (folder / "cudnn.h").is_file():
            return folder
    # Packages install cudnn_v8.h, and a script links cudnn.h to it. A container may lack the link.
    for folder in folders:
        for header in sorted(folder.glob("cudnn_v[0-9].h"), reverse=True):
            return _under_plain_names(folder, header.name.removeprefix("cudnn"))
    return None


def _under_plain_names(folder: Path, ending: str) -> Path:
    headers = sorted(folder.glob(f"cudnn*{ending}"))

    def link(links: Path) -> None:
        for header in headers:
            (links / header.name.replace(ending, ".h")).symlink_to(header)

    return ensure_folder(cache_root() / "cudnn-headers" / digest(*map(str, headers)), link)


def _header_version(include: Path) -> Version:
    """From cuDNN 8 on, cudnn.h only includes other headers."""
    text = (include / "cudnn.h").read_text(errors="replace")
    for name in _INCLUDED.findall(text):
        if not (include / name).is_file():
            raise CannotRun(
                f"cuDNN is incomplete: {include / 'cudnn.h'} includes {name}, which is not beside "
                "it. Copy every cudnn*.h, or install cuDNN's dev package."
            )
        text += (include / name).read_text(errors="replace")
    numbers = [
        re.search(rf"#define\s+CUDNN_{part}\s+(\d+)", text)
        for part in ("MAJOR", "MINOR", "PATCHLEVEL")
    ]
    if not numbers[0]:
        raise CannotRun(f"{include / 'cudnn.h'} gives no CUDNN_MAJOR. Reinstall cuDNN.")
    return tuple(int(number[1]) for number in numbers if number)


def _expect_it_to_suit(cudnn: Cudnn, toolkit: Toolkit) -> None:
    """The library is asked in another process, since a cut-off one crashes its loader."""
    command = [sys.executable, "-I", "-S", "-c", _PRINT_VERSIONS, str(cudnn.library)]
    asked = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if asked.returncode:
        why = (asked.stderr.strip().splitlines() or ["loading it crashes"])[-1]
        raise CannotRun(f"{cudnn.library} cannot be used ({why}). Reinstall cuDNN.")
    number, cuda = map(int, asked.stdout.split()[-2:])
    if cudnn_version(number)[:2] != cudnn.version[:2]:
        raise CannotRun(
            f"{cudnn.library} is cuDNN {dotted(cudnn_version(number))}, but the headers in "
            f"{cudnn.include} are {dotted(cudnn.version)}'s. Install both from one release."
        )
    if cuda and release_family(cuda_version(cuda)) != release_family(toolkit.version):
        raise CannotRun(
            f"{cudnn.library} was built for CUDA {dotted(cuda_version(cuda))}, but {toolkit.nvcc} "
            f"is CUDA {dotted(toolkit.version[:2])}. Install the cuDNN that was built for it."
        )
