"""The folder that holds every download and build, shared by parallel processes."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import CannotRun

# Written last, so a folder without it is the remains of an interrupted attempt.
_COMPLETE = ".complete"


def cache_root() -> Path:
    chosen = os.environ.get("CAFFE_FAULTS_CACHE")
    if chosen:
        root = Path(chosen).expanduser().absolute()
    else:
        from platformdirs import user_cache_path

        root = user_cache_path("caffe-faults")
    if os.pathsep in str(root):
        raise CannotRun(
            f"The cache folder {root} has a '{os.pathsep}' in its path, which PYTHONPATH cannot "
            "hold. Set CAFFE_FAULTS_CACHE to another folder."
        )
    return root


def digest(*parts: str | bytes) -> str:
    """A short name for some content."""
    hasher = hashlib.sha256()
    for part in parts:
        data = os.fsencode(part)
        hasher.update(b"%d:%b" % (len(data), data))
    return hasher.hexdigest()[:20]


def is_complete(folder: Path) -> bool:
    return os.path.exists(folder / _COMPLETE)


def ensure_folder(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Return `folder`, first calling `fill` on it, empty, unless an earlier call finished.

    It is filled in place because conda environments and linked programs record their own path.
    """
    if is_complete(folder):
        return folder
    with locked(folder):
        if not is_complete(folder):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            try:
                fill(folder)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            (folder / _COMPLETE).touch()
    return folder


@contextmanager
def locked(path: Path, announce: bool = True) -> Iterator[None]:
    """Be the only writer of `path`. The kernel drops the lock if this process is killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(f"{path}.lock")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            held = lock.acquire(timeout=2)
        except Timeout:
            if announce:
                print(f"Waiting for another process to finish {path}", file=sys.stderr)
            held = lock.acquire()
        with held:
            yield
    except OSError as error:
        raise CannotRun(
            f"Cannot make {path}: {error}. "
            "Set CAFFE_FAULTS_CACHE to a writable folder with a few GB free."
        ) from error
