"""Refuses, before any work, an output that cannot be written or that would replace something.

An option becomes an output by having one of the types below. Every other path is an input.
"""

import glob
import os
import re
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import permutations
from pathlib import Path, PosixPath
from typing import Any

from ..errors import CannotRun
from .files import streams_to

_REPORT_SUFFIXES = (".json", ".html", ".xml")
# How our JSON, page and saved trace start, and pytest's JUnit file, debug file and log.
_REPORT_START = re.compile(
    rb'\{\s*"format": ?\d+,\s*"(targets|findings|faults|changes)"'
    rb"|<!doctype html>\n.*<title>caffe-faults|<\?xml[^>]*>\s*<testsuites|versions pytest-"
    rb"|(DEBUG|INFO|WARNING|ERROR) +\S+:\S+\.py:\d+ |PK\x03\x04(?s:.{26})trace\.json"
)

Identity = tuple[int, int] | str


class Output(PosixPath):
    """A path that a command writes to."""


class OutputFile(Output):
    """Is replaced."""


class OutputFolder(Output):
    """Is added to, and nothing in it is replaced."""


class NewFolder(OutputFolder):
    """Must be empty or missing."""


class EmptiedFolder(OutputFolder):
    """Is deleted first."""


class Outputs:
    def __init__(self, options: Mapping[str, Any]) -> None:
        """`options` are a command's parsed ones, by name. Raises CannotRun."""
        outputs = {
            f"--{name.replace('_', '-')} {path}": path
            for name, path in options.items()
            if isinstance(path, Output) and not _is_stream(path)
        }
        for path in outputs.values():
            _check_writable(path)
        for (one, path), (other, other_path) in permutations(outputs.items(), 2):
            if _collides(path, other_path):
                raise CannotRun(
                    f"{one} and {other} overlap: what is named twice would be overwritten. "
                    "Give another name."
                )
        self._replaced = {name: path for name, path in outputs.items() if _loses_content(path)}
        foreign = self._foreign()
        _refuse_replacing(foreign, _being_written() if foreign else (), use="a program is writing")

    def spare_unknown(self, reader: str) -> None:
        """For the user's own code, which may open any file."""
        for name in self._foreign():
            raise CannotRun(
                f"{name} would overwrite a file that is not an earlier report, and that {reader} "
                "may use. Give another name, or delete the file."
            )

    def _foreign(self) -> dict[str, Path]:
        return {
            name: path
            for name, path in self._replaced.items()
            if path.is_file() and path.stat().st_size and not _is_report(path)
        }

    def spare(self, inputs: Iterable[Path]) -> None:
        """For what the user named. All that a folder holds counts as read."""
        for path in inputs:
            _refuse_replacing(self._replaced, [path])
            self.spare_reached([path])

    def spare_reached(self, inputs: Iterable[Path], *, through_links: bool = True) -> None:
        """For what is read through another file, or from a folder.

        There may be millions, so `inputs` is used only if an output holds something that is not an
        earlier report. `through_links` finds a folder's files under their other names too.
        """
        at_risk = {name: path for name, path in self._replaced.items() if not _is_report(path)}
        if at_risk:
            found = _with_contents(inputs) if through_links else inputs
            _refuse_replacing(at_risk, found, or_within=True)


def input_paths(options: Mapping[str, Any]) -> Iterator[Path]:
    for value in options.values():
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, Path) and not isinstance(each, Output):
                yield each


def names_in(text: str) -> set[str]:
    """Whatever may be a file's name in an argument, a comma list or a line of a script."""
    return {text, text.partition("=")[2], *re.split(r"""[\s,:;="'{}()<>|&\[\]]+""", text)} - {""}


def _being_written() -> Iterator[Path]:
    """The files that are open for writing alone, as a running job's log is."""
    for link in glob.iglob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if os.lstat(link).st_mode & (stat.S_IRUSR | stat.S_IWUSR) == stat.S_IWUSR:
                yield Path(os.readlink(link))


def _refuse_replacing(
    outputs: Mapping[str, Path],
    inputs: Iterable[Path],
    or_within: bool = False,
    use: str = "this command reads",
) -> None:
    places = {
        place: name
        for name, path in outputs.items()
        for place in [_identity(path), *(_folders_above(path) if or_within else ())]
    }
    emptied = {_identity(path): name for name, path in outputs.items() if os.path.isdir(path)}
    for path in filter(os.path.exists, inputs):
        name = places.get(_identity(path))
        if emptied and not name:
            above = [*_folders_above(path), *map(_identity, path.absolute().parents)]
            name = next(filter(None, map(emptied.get, above)), None)
        if name:
            what = f"part of {path}" if os.path.isdir(path) else path
            raise CannotRun(f"{name} would overwrite {what}, which {use}. Give another name.")


def _identity(path: Path) -> Identity:
    """The same for all names of a file, be they symbolic or hard links."""
    try:
        found = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return found.st_dev, found.st_ino


def _folders_above(path: Path) -> list[Identity]:
    return [_identity(folder) for folder in Path(os.path.realpath(path)).parents]


def _with_contents(paths: Iterable[Path]) -> Iterator[Path]:
    walked = set()
    for path in paths:
        yield path
        for folder, inner, files in os.walk(path, followlinks=True) if os.path.isdir(path) else ():
            if _identity(Path(folder)) in walked:  # links may lead round in a circle
                inner.clear()
                continue
            walked.add(_identity(Path(folder)))
            yield from (Path(folder, name) for name in files)


def _collides(path: Path, other: Path) -> bool:
    if _identity(other) not in _folders_above(path):
        return _identity(path) == _identity(other)
    # A report may go into a folder that the command fills, where nothing has such a name.
    is_filled = isinstance(other, NewFolder | EmptiedFolder)
    return isinstance(other, OutputFile) or (is_filled and path.suffix not in _REPORT_SUFFIXES)


def _is_stream(path: Path) -> bool:
    """Such as /dev/null, a pipe or a redirected stream, which is only added to."""
    is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return isinstance(path, OutputFile) and (is_special or bool(streams_to(path)))


def _loses_content(path: Path) -> bool:
    if isinstance(path, EmptiedFolder):
        return path.exists() and any(path.iterdir())
    return isinstance(path, OutputFile) and path.exists()


def _is_report(path: Path) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        start = file.read(1024)
        empty = not start and path.resolve().suffix in (*_REPORT_SUFFIXES, ".log")
        return empty or bool(_REPORT_START.match(start))
    return False


def _check_writable(path: Path) -> None:
    try:
        problem = _obstacle(path)
    except OSError as error:
        problem = error.strerror
    if problem:
        raise CannotRun(f"Cannot write {path}: {problem}.")
    if isinstance(path, NewFolder) and path.exists() and any(path.iterdir()):
        raise CannotRun(f"{path} is not empty. Give a new or empty folder.")


def _obstacle(path: Path) -> str | None:
    is_folder = isinstance(path, OutputFolder)
    with suppress(FileNotFoundError, NotADirectoryError):
        if stat.S_ISDIR(os.stat(path).st_mode) != is_folder:
            return "it is a file" if is_folder else "it is a folder"
        if not os.access(path, os.W_OK):
            return "no permission to write to it"
    place = path.absolute()
    if not is_folder and os.path.isdir(folder := Path(os.path.realpath(path)).parent):
        place = folder
    nearest = next(filter(os.path.lexists, [place, *place.parents]))
    if not nearest.is_dir():
        return f"{nearest} is {'a file' if nearest.exists() else 'a link that leads nowhere'}"
    if not os.access(nearest, os.W_OK):
        return f"no permission to write to {nearest}"
    tempfile.TemporaryFile(dir=nearest).close()  # permissions say nothing of root, or of /proc
    return None
