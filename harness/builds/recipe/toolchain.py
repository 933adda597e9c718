"""A compiler, with the libraries and the interpreter that go with it."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, get_args

from ...errors import CannotRun
from ..installation import Installation
from .commands import run

Origin = Literal["system", "conda-forge"]
ORIGIN_VARIABLE = "CAFFE_FAULTS_TOOLCHAIN"
_RECORD = "build/toolchain.json"
_VERSIONS = """
#include <boost/version.hpp>
#include <google/protobuf/stubs/common.h>
#include <opencv2/core/version.hpp>
#include <H5public.h>
BOOST_VERSION GOOGLE_PROTOBUF_VERSION CV_VERSION H5_VERS_INFO __VERSION__
"""


class CannotServe(CannotRun):
    """Another toolchain may do better. The first line of the message says why, by itself."""


@dataclass(frozen=True)
class Toolchain:
    compiler: str
    include_dirs: Sequence[str]
    link_flags: Sequence[str]  # for all of Caffe's libraries but Boost.Python
    protoc: str
    protoc_version: Sequence[int]
    versions: str  # changes when objects compiled earlier may no longer be valid
    python: str = "/usr/bin/python3"  # the system's Boost.Python is compiled for this one
    prefix: str | None = None  # of conda-forge's; the system's has none

    @property
    def origin(self) -> Origin:
        return "conda-forge" if self.prefix else "system"

    @property
    def description(self) -> str:
        """Such as "conda-forge (g++ 9.5.0, Boost 1.72, protobuf 3.12.4)"."""
        boost = int(re.findall(r"(\d+) \d+ \"", self.versions)[0])
        compiler = re.sub(r"^(?=\d)", "g++ ", self.versions.split('"')[-2])
        protobuf = ".".join(map(str, self.protoc_version))
        return f"{self.origin} ({compiler}, Boost 1.{boost // 100 % 1000}, protobuf {protobuf})"

    @property
    def search_flags(self) -> list[str]:
        """With these, `-lNAME` finds one of its libraries, and so does the program when it runs."""
        folder = f"{self.prefix}/lib"
        return [f"-L{folder}", "-Xlinker", "-rpath", "-Xlinker", folder] if self.prefix else []

    def program(self, name: str) -> str:
        """One of the compiler's companions, such as gcc, ar or nm."""
        return self.compiler.removesuffix("g++") + name if self.prefix else name

    def find_library(self, names: Iterable[str]) -> Path | None:
        """The first of these shared libraries that it has."""
        if not self.prefix:
            return library_of_compiler(self.compiler, names)
        return next(filter(Path.exists, (Path(self.prefix, f"lib/lib{n}.so") for n in names)), None)

    def record_in(self, tree: Path) -> None:
        (tree / _RECORD).write_text(json.dumps(asdict(self)))


def toolchain_of(tree: Path) -> Toolchain | None:
    """The one that made a managed build, with the interpreter that it was made for."""
    record = tree / _RECORD
    return Toolchain(**json.loads(record.read_text())) if record.is_file() else None


def managed_installation(tree: Path) -> Installation | None:
    """None for a tree that this recipe did not make."""
    if not (toolchain := toolchain_of(tree)):
        return None
    python = Path(toolchain.python)
    return Installation(
        python=python,
        tool=tree / "build/tools/caffe",
        env={
            "PYTHONPATH": str(tree / "python"),
            "PYTHONNOUSERSITE": "1",
            # The Python inside the tool finds its standard library by searching PATH.
            "PATH": str(python.parent),
        },
        toolchain=toolchain.description,
    )


def allowed_origins() -> tuple[Origin, ...]:
    """In the order in which they are tried."""
    forced = os.environ.get(ORIGIN_VARIABLE)
    allowed = tuple(origin for origin in get_args(Origin) if not forced or origin == forced)
    if not allowed:
        raise CannotRun(
            f"{ORIGIN_VARIABLE} is '{forced}'. Give system or conda-forge, or unset it."
        )
    return allowed


def library_of_compiler(compiler: str, names: Iterable[str]) -> Path | None:
    """The first of these shared libraries that its linker would find."""
    for name in names:
        asked = [compiler, f"-print-file-name=lib{name}.so"]
        path = Path(run("look for libraries", asked).strip())
        if path.is_absolute():
            return path
    return None


def absent_headers(command: Sequence[str], headers: Iterable[str], cwd: Path | None) -> set[str]:
    """Those that a compiler's command does not find."""
    tests = "".join(f'#if !__has_include(<{name}>)\n"{name}"\n#endif\n' for name in headers)
    answer = run("look for headers", [*command, "-E", "-P", "-xc++", "-"], cwd, stdin=tests)
    return set(re.findall(r'^"(.+)"$', answer, re.MULTILINE))


def read_versions(compiler: str, include_dirs: Iterable[str]) -> str:
    command = [compiler, "-E", "-P", "-xc++", *(f"-I{folder}" for folder in include_dirs), "-"]
    return run("read library versions", command, stdin=_VERSIONS).strip().splitlines()[-1]


def read_protoc_version(protoc: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", run("run protoc", [protoc, "--version"]))))
