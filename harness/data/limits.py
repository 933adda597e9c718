"""The most that is read of each input. Each is far above real use."""

import os
from pathlib import Path

from ..errors import CannotRun
from ..observed.files import Role
from .identity import misfit, trait

PROTOTXT_BYTES = 8 << 20  # a 1,000-layer ResNet takes under 1 MiB
PROTOTXT_NESTING = 32  # caffe.proto goes 6 deep
LAYERS = 20_000
TEST_NETS = 64
LIST_BYTES = 4 << 30  # all of ImageNet takes under 1 GiB
LIST_LINE_BYTES = 64 << 10
WEIGHTS_BYTES = (2 << 30) - 1  # protobuf's own limit


def require_file_within(path: Path, limit: int, what: str, role: Role | None = None) -> None:
    """A pipe or a device has no size to judge by, and may never end."""
    if os.path.exists(path) and not (path.is_file() or path.is_dir()):
        raise CannotRun(f"{path} is not a regular file. Give the {what} as a file.")
    if os.path.isfile(path) and path.stat().st_size > limit:
        raise CannotRun(
            f"{path} has {path.stat().st_size:,} bytes, and the limit for a {what} is {limit:,}. "
            + what_else(path, role)
        )


def what_else(path: Path, role: Role | None) -> str:
    """A sentence on a file that is past a limit."""
    wrong = misfit(path, role) if role else None
    return f"It {trait(wrong)}." if wrong else "Is it the right file?"
