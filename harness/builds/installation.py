"""Where a Caffe is, and what a managed build may be asked for."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Installation:
    """How to start one Caffe."""

    python: Path  # an interpreter in which `import caffe` works, given `env`
    tool: Path | None = None  # the `caffe` program
    # Added to the user's environment. Names ending in PATH are put before the user's value.
    env: dict[str, str] = field(default_factory=dict)
    toolchain: str | None = None  # describes the one that compiled a managed build


@dataclass(frozen=True)
class BuildOptions:
    """The user's choices for a managed build."""

    offline: bool = False
    source_tree: Path | None = None  # Caffe sources to build instead of Debian's
    defines: tuple[str, ...] = ()  # "NAME" or "NAME=VALUE", for every file
    python: Path | None = None  # the interpreter to build pycaffe for
    cuda_archs: tuple[str, ...] = ()  # such as ("53", "62"); empty means this machine's
    debian_mirror: str | None = None  # a URL, or a folder that holds the source package
    for_gpu: bool = False  # where no Caffe is named or found, take a build that runs GPU code
