"""A CUDA toolkit, and the GPU architectures to compile for."""

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import CannotRun


@dataclass(frozen=True)
class Component:
    """A library that is installed apart from the compiler."""

    include: Path
    library: Path


@dataclass(frozen=True)
class Toolkit:
    nvcc: Path
    version: tuple[int, ...]
    root: Path
    architectures: tuple[int, ...]  # those it can compile for, oldest first

    def find(self, header: str, library: str, *other_roots: Path) -> Component | None:
        """Look in `other_roots`, the toolkit and the system, where CUDA 10 keeps cuBLAS."""
        for root in (*other_roots, self.root, Path("/usr")):
            found = library_in(root, library)
            if found and (root / "include" / header).is_file():
                return Component(root / "include", found)
        return None


def find_toolkit() -> Toolkit:
    home = os.environ.get("CUDA_HOME")
    default_path = f"{os.environ.get('PATH', '')}{os.pathsep}/usr/local/cuda/bin"
    nvcc = shutil.which("nvcc", path=os.path.join(home, "bin") if home else default_path)
    if not nvcc:
        where = f"CUDA_HOME ({home})" if home else "PATH or /usr/local/cuda"
        raise CannotRun(f"There is no nvcc in {where}.")
    return toolkit_of(nvcc)


def toolkit_of(nvcc: str) -> Toolkit:
    if os.path.basename(os.path.realpath(nvcc)) == "nvcc":
        nvcc = os.path.realpath(nvcc)  # started through a link, it cannot find its own files
    version = re.search(r", V(\d+(?:\.\d+)+)", _output(nvcc, "--version"))
    if not version:
        raise CannotRun(f"{nvcc} --version gives no version. Reinstall the CUDA toolkit.")
    # nvcc on PATH may be a wrapper script, so it is asked where it lives.
    here = re.search(r"_HERE_=(.+)", _output(nvcc, "--dryrun", "-E", "-x", "cu", os.devnull))
    # --list-gpu-arch is newer than CUDA 10.
    architectures = {int(name) for name in re.findall(r"'sm_(\d+)'", _output(nvcc, "--help"))}
    if not architectures:
        raise CannotRun(f"{nvcc} --help names no GPU. Reinstall the CUDA toolkit.")
    root = (Path(here[1]) if here else Path(nvcc).parent).resolve().parent
    # conda's toolkits have their headers there alone.
    targets = [] if (root / "include/cuda_runtime.h").exists() else root.glob("targets/*-linux")
    return Toolkit(
        nvcc=Path(nvcc).absolute(),
        version=tuple(map(int, version[1].split("."))),
        root=next(iter(targets), root),
        architectures=tuple(sorted(architectures)),
    )


def library_in(root: Path, name: str, major: int | None = None) -> Path | None:
    """A shared library under `root`, of this major version if its name gives one."""
    folders = (root / "lib64", root / "lib", root / "lib" / f"{platform.machine()}-linux-gnu")
    endings = ("*",) if major is None else (f".{major}", f".{major}.*", "")
    found = (p for end in endings for at in folders for p in sorted(at.glob(f"lib{name}.so{end}")))
    return next(filter(Path.is_file, found), None)


def choose_architectures(
    wanted: Sequence[int], installed: Sequence[int], supported: Sequence[int]
) -> list[int]:
    """The user's, else the machine's, else the oldest, whose PTX any newer GPU can compile."""
    chosen = set(wanted) or {min(gpu, supported[-1]) for gpu in installed}
    for architecture in sorted(chosen.difference(supported)):
        raise CannotRun(
            f"This nvcc cannot compile for sm_{architecture}. Give --cuda-arch some of "
            f"{','.join(map(str, supported))}, or set CUDA_HOME to another toolkit."
        )
    return sorted(chosen) or [supported[0]]


def parse_architecture(name: str) -> int:
    match = re.fullmatch(r"(?:sm_)?([0-9]{1,2})\.?([0-9])", name.strip())
    if not match:
        raise CannotRun(f"--cuda-arch takes compute capabilities such as 53 or 8.7, not '{name}'.")
    return int(match[1] + match[2])


def _output(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise CannotRun(f"Cannot run {command[0]}: {error.strerror}.") from error
    return done.stdout + done.stderr
