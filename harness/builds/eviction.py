"""What the cache holds, and keeping it under its limit. Files of others are never touched."""

import fcntl
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import CannotRun
from ..machine.files import read
from ..machine.limits import parse_size
from .cache import COMPLETE, WRITERS, cache_root, has_grown, made_from

LIMIT_VARIABLE = "CAFFE_FAULTS_CACHE_LIMIT"
LINKS = "current"  # the folder of the builds' lasting paths
_DEFAULT_LIMIT = "20G"
_DAY = 24 * 3600
_STARTED = time.time()

_AREAS = ("builds", "commands", "conda", "cudnn-headers", "objects", "sources", "wheels")
_OURS = re.compile(r"(.+-)?[0-9a-f]{20}(\.o|\.log|\.unavailable|\.\d+\.partial)?(\.lock)?")
# A script that has a build's path in it leaves no other trace than reading one of these.
_ENTRANCES = ("python/caffe/_caffe.so", "build/tools/caffe", "bin/python")


@dataclass
class Stored:
    """A file or folder that is removed as a whole."""

    path: Path
    used: float
    size: int = 0  # without the files that it shares with one that was used later


def size_limit() -> int:
    text = os.environ.get(LIMIT_VARIABLE) or _DEFAULT_LIMIT
    if not (limit := parse_size(text)):
        raise CannotRun(f"{LIMIT_VARIABLE} is {text!r}, which is not a size such as 20G or 500M.")
    return limit


def contents() -> list[Stored]:
    """The last used first."""
    stored = {path: Stored(path, _last_use(path)) for path in _paths() if path.suffix != ".lock"}
    for each in stored.values():
        for part in filter(None, map(stored.get, made_from(each.path))):
            part.used = max(part.used, each.used)
    ordered = sorted(stored.values(), key=lambda each: -each.used)
    names = b"".join(bytes(each.path) + b"\0" for each in ordered)
    du = subprocess.run(["du", "-s0B1", "--files0-from=-"], input=names, capture_output=True)
    for size, name in re.findall(rb"(\d+)\t([^\0]+)", du.stdout):
        stored[Path(os.fsdecode(name))].size = int(size)
    return ordered


def trim_if_grown() -> None:
    """For the end of a command, when all that it needed is known."""
    if has_grown.is_set():
        has_grown.clear()
        with suppress(CannotRun, OSError):  # whoever is still writing will trim it
            trim()


def trim() -> list[Stored]:
    """Removes the least recently used until the rest is within the limit, and returns the rest."""
    # Unless asked, we do not make a day's work that needs more download the same things in turn.
    recent = _STARTED if os.environ.get(LIMIT_VARIABLE) else time.time() - _DAY
    return _evict(size_limit(), lambda each: each.used >= recent)


def clear() -> list[Stored]:
    """Returns what is in use, and so was kept."""
    return _evict(-1, lambda _: False)


def _evict(limit: int, is_spared: Callable[[Stored], bool]) -> list[Stored]:
    if not cache_root().exists():
        return []
    with _no_writers():
        stored = contents()
        excess = sum(each.size for each in stored) - limit
        mapped = "".join(map(read, Path("/proc").glob("[0-9]*/maps"))) if excess > 0 else ""
        kept = []
        for each in reversed(stored):
            if excess > 0 and not is_spared(each) and _remove(each.path, mapped):
                excess -= each.size
            else:
                kept.append(each)
        for lock in (path for path in _paths() if path.suffix == ".lock"):
            _unlink_unless_held(lock)
        for link in (cache_root() / LINKS).glob("*"):
            if link.is_symlink() and _OURS.fullmatch(link.readlink().name) and not link.exists():
                link.unlink()
    return kept[::-1]


@contextmanager
def _no_writers() -> Iterator[None]:
    """A build that is being made uses objects and downloads, which it does not hold."""
    with open(cache_root() / WRITERS, "a") as writers:
        try:
            fcntl.flock(writers, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CannotRun("Another process is changing the cache. Let it finish.") from None
        yield


def _paths() -> Iterator[Path]:
    root = cache_root()
    for area in _AREAS:
        yield from (path for path in (root / area).glob("*") if _OURS.fullmatch(path.name))
    # The layout of these two is rattler's.
    yield from (path.parents[1] for path in root.glob("conda/packages/*/info/index.json"))
    yield from root.glob("conda/index")


def _last_use(path: Path) -> float:
    times = [0.0]
    with suppress(OSError):
        status = (path / COMPLETE if (path / COMPLETE).exists() else path).lstat()
        times += [status.st_mtime, status.st_atime if path.is_file() else 0]
    for name in _ENTRANCES:
        with suppress(OSError):
            times.append((path / name).stat().st_atime)
    return max(times)


def _remove(path: Path, mapped: str) -> bool:
    if path.is_symlink() or not path.is_dir():
        with suppress(OSError):
            path.unlink()
    elif f"{path.resolve()}/" not in mapped and _unlink_unless_held(path / COMPLETE):
        # Half of a download must not pass for a whole one, so what vouches for it goes first.
        _unlink_unless_held(Path(f"{path}.lock"))
        shutil.rmtree(path, ignore_errors=True)
    return not os.path.lexists(path)


def _unlink_unless_held(path: Path) -> bool:
    with suppress(OSError), open(path, "r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        path.unlink()
    return not os.path.lexists(path)
