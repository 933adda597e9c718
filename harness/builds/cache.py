"""The folder that holds every download and build, shared by parallel processes."""

import fcntl
import hashlib
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from ..errors import CannotRun

# Written last, so a folder without it is the remains of an interrupted attempt. It lists the
# folders that this one was made from. Its time is the last use, and each user holds a lock on it.
COMPLETE = ".complete"
WRITERS = ".writers"  # each process that adds to the cache holds a lock on it
_FIRST_KEPT_DESCRIPTOR = 100  # far from those that scripts use

has_grown = threading.Event()
_held: dict[Path, int] = {}
_ingredients: ContextVar[set[Path] | None] = ContextVar("ingredients", default=None)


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
    return all(os.path.exists(each / COMPLETE) for each in [folder, *made_from(folder)])


def made_from(folder: Path) -> list[Path]:
    """The folders that it may have links into."""
    try:
        return [cache_root() / name for name in (folder / COMPLETE).read_text().splitlines()]
    except OSError:
        return []


def ensure_folder(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Return `folder`, first calling `fill` on it, empty, unless an earlier call finished.

    It is filled in place because conda environments and linked programs record their own path.
    No eviction removes it while this process lives.
    """
    if not _hold(folder):
        with locked(folder):
            if not is_complete(folder):
                _fill(folder, fill)
            _hold(folder)
    if (ingredients := _ingredients.get()) is not None:
        ingredients.update([folder, *made_from(folder)])
    return folder


def _fill(folder: Path, fill: Callable[[Path], None]) -> None:
    (folder / COMPLETE).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    has_grown.set()
    ingredients: set[Path] = set()
    outer = _ingredients.set(ingredients)
    try:
        fill(folder)
        listing = folder / f"{COMPLETE}.partial"
        listing.write_text("".join(f"{e.relative_to(cache_root())}\n" for e in sorted(ingredients)))
        listing.replace(folder / COMPLETE)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    finally:
        _ingredients.reset(outer)


def _hold(folder: Path) -> bool:
    """Marks it and what it was made from as in use, and says whether they are all there."""
    for marker in (each / COMPLETE for each in [folder, *made_from(folder)]):
        with suppress(OSError):  # it is missing, or the cache is read-only
            descriptor = os.open(marker, os.O_RDONLY)
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            if earlier := _held.pop(marker, None):
                os.close(earlier)
            _held[marker] = descriptor
            os.utime(marker)
    return is_complete(folder)


def hold_across_exec() -> None:
    """The program that replaces this process then keeps its folders from eviction."""
    for descriptor in _held.values():
        fcntl.fcntl(descriptor, fcntl.F_DUPFD, _FIRST_KEPT_DESCRIPTOR)


@contextmanager
def locked(path: Path, announce: bool = True) -> Iterator[None]:
    """Be the only writer of `path`. The kernel drops the lock if this process is killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(f"{path}.lock")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(cache_root() / WRITERS, os.O_RDONLY | os.O_CREAT, 0o666)) as writers:
            fcntl.flock(writers, fcntl.LOCK_SH)
            try:
                held = lock.acquire(timeout=2)
            except Timeout:
                if announce:
                    print(f"Waiting for another process to finish {path}", file=sys.stderr)
                held = lock.acquire()
            with held:
                try:
                    yield
                finally:
                    Path(lock.lock_file).unlink(missing_ok=True)
    except OSError as error:
        raise CannotRun(
            f"Cannot make {path}: {error}. Set CAFFE_FAULTS_CACHE to a writable folder with a "
            "few GB free, or make room with `caffe-faults cache clear`."
        ) from error
