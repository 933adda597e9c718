"""Writing output files so that a failure never leaves half of one, and no more can read them."""

import fcntl
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import CannotRun

FORMAT = 1


def write_atomically(path: Path, text: str) -> None:
    with replacing(path) as out:
        out.write(text.encode("utf-8", "backslashreplace"))


def copy_into(source: Path, folder: Path, copy: Callable[[str, str], Any] = shutil.copy2) -> None:
    """`folder` keeps its own mode, which copytree alone would replace with that of `source`."""
    folder.mkdir(parents=True, exist_ok=True)
    mode = folder.stat().st_mode
    try:
        shutil.copytree(source, folder, symlinks=True, copy_function=copy, dirs_exist_ok=True)
    finally:
        folder.chmod(mode)


def inherited_descriptors() -> list[int]:
    found = []
    for number in map(int, os.listdir("/proc/self/fd")):
        with suppress(OSError):  # the listing's own
            found += [number] * os.get_inheritable(number)
    return found


def streams_to(file: Path | int) -> list[int]:
    """The descriptors that we were started with which write to it, as after `>> FILE`."""
    return [
        number
        for number in (inherited_descriptors() if os.path.exists(file) else ())
        if fcntl.fcntl(number, fcntl.F_GETFL) & os.O_ACCMODE and os.path.samefile(number, file)
    ]


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream, a pipe or a device is added to instead."""
    try:
        if (streams := streams_to(path)) or (path.exists() and not path.is_file()):
            if streams and sys.stdout:
                sys.stdout.flush()
            with open(os.dup(streams[0]) if streams else path, "wb") as out:
                yield out
        else:
            yield from _replace(path.resolve())
    except OSError as error:
        raise CannotRun(f"Cannot write {path}: {error.strerror}.") from None


def _replace(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.partial")
    try:
        partial.touch(0o600 if path.exists() else 0o666, exist_ok=False)
        with open(partial, "wb") as out:
            yield out
            out.flush()
            os.fsync(out.fileno())
        if not path.exists():
            partial.replace(path)
        elif not _swapped(partial, path):
            _copy_into(path, partial.replace(partial.with_suffix(".new")))
    finally:
        partial.unlink(missing_ok=True)


def _copy_into(path: Path, new: Path) -> None:
    """The old content is gone once this starts, so the new one outlives a failure."""
    try:
        shutil.copyfile(new, path)
    except OSError as error:
        raise CannotRun(f"Cannot write {path}: {error.strerror}. It is whole in {new}.") from None
    new.unlink()


def _swapped(partial: Path, path: Path) -> bool:
    """Not where that would change its owner, group or ACL, or part it from its other names."""

    def standing(file: Path) -> object:
        found, names = file.stat(), os.listxattr(file)
        return found.st_uid, found.st_gid, found.st_nlink, {n: os.getxattr(file, n) for n in names}

    with suppress(OSError):  # as for a file that is mounted into a container
        if standing(partial) == standing(path):
            shutil.copymode(path, partial)
            partial.replace(path)
    return not partial.exists()


def write_document(path: Path, **fields: Any) -> None:
    """A JSON document of the current format."""
    write_atomically(path, json.dumps({"format": FORMAT, **fields}, indent=1) + "\n")
