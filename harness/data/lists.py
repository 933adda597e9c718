"""Reads a text file that lists data, within the limits."""

from collections.abc import Iterator
from pathlib import Path

from ..errors import CannotRun
from ..observed.files import Role
from . import limits
from .dataset import Unreadable


def list_lines(path: Path, role: Role = "image list") -> Iterator[bytes]:
    """As C++ reads them: only a line feed ends one, and is the only thing taken off."""
    limits.require_file_within(path, limits.LIST_BYTES, "list", role)
    try:
        with open(path, "rb") as file:
            while line := file.readline(limits.LIST_LINE_BYTES + 1):
                if len(line) > limits.LIST_LINE_BYTES:
                    raise CannotRun(
                        f"{path} has a line of more than {limits.LIST_LINE_BYTES:,} bytes, "
                        f"the limit. {limits.what_else(path, role)}"
                    )
                yield line.removesuffix(b"\n")
    except (OSError, ValueError) as error:
        raise Unreadable(str(error)) from None


def quoted(text: bytes) -> str:
    """With tabs, carriage returns and byte-order marks made visible."""
    return repr(text[:200].decode("utf-8", "backslashreplace"))
