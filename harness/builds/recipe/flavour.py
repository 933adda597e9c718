"""What makes one source build differ from another."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class PythonKit:
    """An interpreter to build pycaffe for, and what it needs in place of the system's."""

    executable: Path
    boost_include: Path | None = None
    boost_library: Path | None = None
    protoc: Path | None = None  # writes caffe_pb2.py; it must be no newer than the runtime
    # Libraries of the interpreter's that must win over the system's inside the `caffe` tool.
    own_libraries: tuple[Path, ...] = ()


@dataclass(frozen=True)
class CudnnHeaders:
    """Given only to the files that use cuDNN, so that a build without it shares the rest."""

    include_dirs: tuple[str, ...]
    version: str = ""  # of headers outside the tree


@dataclass(frozen=True)
class Flavour:
    """Paths given as strings are relative to the build's tree, where the compiler runs."""

    name: str
    # Compile the .cu files, instead of defining CPU_ONLY.
    gpu: bool = False
    # The command that compiles them. If empty, the C++ compiler takes them as C++.
    cuda_compiler: tuple[str, ...] = ()
    # A folder of our own sources and headers. It appears in the tree as `overlay/`.
    overlay: Path | None = None
    include_dirs: tuple[str, ...] = ()  # such as "overlay/include", or an absolute path
    defines: tuple[str, ...] = ()  # "NAME" or "NAME=VALUE"
    cudnn: CudnnHeaders | None = None  # with these, USE_CUDNN is defined
    link_flags: tuple[str, ...] = ()
    # Shared libraries for libcaffe to link, by name and sources: {"libx.so": ("overlay/*.cpp",)}
    libraries: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    python: PythonKit | None = None  # by default the user's choice, else the toolchain's
    # Names the versions of anything outside the tree that the fields above refer to.
    externals: str = ""
    remark: str = field(default="", repr=False)  # for the user, before it is built
    # Rewrites each of Caffe's C++ and CUDA files, given its path and text. May raise CannotRun.
    translate: Callable[[str, str], str] = field(default=lambda _, text: text, repr=False)
    # Says what a compiler's or linker's errors mean, if it can.
    explain: Callable[[str], str | None] = field(default=lambda _: None, repr=False)
