"""The files that a build is made from, held in memory, and which of them each one includes."""

import fnmatch
import os
import posixpath
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ...errors import CannotRun
from ..cache import digest

PROTO = "src/caffe/proto/caffe.proto"
_FOLDERS = ("include", "python", "src", "tools")
VENDORED = ("3rdparty", "third_party")  # of these, only the headers are taken
_HEADERS = (".h", ".hpp", ".cuh")
_CODE = (*_HEADERS, ".cpp", ".cc", ".cu")
# Left in a tree by its own Make or CMake build, or by Python.
_PRODUCTS = (".so", ".o", ".pyc", ".pb.h", ".pb.cc", "_pb2.py")
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*(?:["<]([^">\n]+)|\w)', re.MULTILINE)


class Sources:
    """File contents by relative path: a snapshot, so that edits during a build cannot spoil it."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._included_names: dict[bytes, list[str]] = {}

    @classmethod
    def of_caffe(cls, tree: Path) -> "Sources":
        for needed in (PROTO, "python/caffe/_caffe.cpp", "tools/caffe.cpp"):
            if not os.path.isfile(tree / needed):
                raise CannotRun(
                    f"{tree} is not a Caffe source tree: it has no {needed}. "
                    "Give --source-tree the top folder of a Caffe checkout."
                )
        sources = cls()
        for folder in _FOLDERS:
            sources.add_folder(tree / folder, folder)
        for folder in VENDORED:
            sources.add_folder(tree / folder, folder, _HEADERS)
        return sources

    def copy(self) -> "Sources":
        copy = Sources()
        copy.files = dict(self.files)
        return copy

    def add_folder(self, folder: Path, name: str, endings: tuple[str, ...] = ("",)) -> None:
        for parent, _, files in os.walk(folder):
            prefix = posixpath.normpath(f"{name}/{os.path.relpath(parent, folder)}")
            for file in files:
                path = os.path.join(parent, file)
                if file.endswith(endings) and not file.endswith(_PRODUCTS) and os.path.isfile(path):
                    try:
                        with open(path, "rb") as stream:
                            self.files[f"{prefix}/{file}"] = stream.read()
                    except OSError as error:
                        raise CannotRun(f"Cannot read {path}: {error.strerror}.") from error

    def translate(self, rewrite: Callable[[str, str], str]) -> None:
        """Pass every C++ and CUDA file's path and text through `rewrite`."""
        for path, content in self.files.items():
            if path.endswith(_CODE):
                text = rewrite(path, content.decode(errors="surrogateescape"))
                self.files[path] = text.encode(errors="surrogateescape")

    def matching(self, *patterns: str) -> list[str]:
        """Paths that match a pattern, in which `*` also matches `/`."""
        return sorted({path for each in patterns for path in fnmatch.filter(self.files, each)})

    def digest(self, paths: Iterable[str]) -> str:
        return digest(*(part for path in sorted(paths) for part in (path, self.files[path])))

    def closure(self, paths: Iterable[str], include_dirs: Iterable[str]) -> set[str]:
        """`paths` and every file they may include. Conditions are ignored, which errs safely."""
        found: set[str] = set()
        pending = [path for path in paths if path in self.files]
        while pending:
            path = pending.pop()
            if path not in found:
                found.add(path)
                pending += self._included_by(path, [posixpath.dirname(path), *include_dirs])
        return found

    def included_names(self, paths: Iterable[str]) -> set[str]:
        """What the files' #include lines name, whether or not it is in the tree."""
        return {name for path in paths for name in self._names_in(path)}

    def outside_names(self, path: str) -> set[str]:
        """What a file includes that is not beside it."""
        beside = posixpath.dirname(path)
        names = filter(None, self._names_in(path))
        return {name for name in names if posixpath.normpath(f"{beside}/{name}") not in self.files}

    def _names_in(self, path: str) -> list[str]:
        content = self.files[path]
        if content not in self._included_names:
            self._included_names[content] = [os.fsdecode(n) for n in _INCLUDE.findall(content)]
        return self._included_names[content]

    def _included_by(self, path: str, folders: list[str]) -> list[str]:
        names = self._names_in(path)
        if "" in names:  # `#include MACRO` could be anything
            return [other for other in self.files if other.endswith(_HEADERS)]
        candidates = (
            posixpath.normpath(f"{folder}/{name}") for name in names for folder in folders
        )
        return [candidate for candidate in candidates if candidate in self.files]

    def write(self, folder: Path) -> None:
        for path, content in self.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)


def caffe_version(tree: Path) -> str:
    """What the tree's own build would define CAFFE_VERSION as."""
    cmake = tree / "CMakeLists.txt"
    text = cmake.read_text(errors="replace") if cmake.is_file() else ""
    match = re.search(r'CAFFE_TARGET_VERSION "([\w.+-]+)"', text)
    return match[1] if match else "unknown"
