"""The real nets in which a target's own layers appear: in its tree, and under --layers-from."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from google.protobuf import text_format

from ...layers import every, named
from ...targets.target import Target
from .. import coverage
from ..directives import Directives, read_directives
from ..observation import python_path
from ..shapes import input_shapes

_ENDINGS = (".prototxt", ".pt", ".pbtxt")
_MOST_BYTES = 8 << 20
_MOST_ENTRIES = 100_000  # a checkout may hold a whole data set
_MOST_IN_A_FOLDER = 5_000
_IS_NET = re.compile(r"^\W*layers?\s*:?\s*[{<]", re.MULTILINE)


@dataclass(frozen=True)
class Occurrence:
    """One layer of a real net."""

    path: Path
    title: str  # the same on every machine, since baselines hold it
    net: Any
    number: int
    directives: Directives

    @property
    def layer(self) -> Any:
        return self.net.layer[self.number]


def kind_of(layer: Any) -> str:
    """A layer's type. Each Python class is a type of its own."""
    if named(layer.type).role != "python":
        return str(layer.type)
    return f"{layer.type}.{layer.python_param.module}.{layer.python_param.layer}"


class NetLibrary:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._types = coverage.uncovered(target)
        self._read: set[Path] = set()
        self.uses: dict[str, list[Occurrence]] = defaultdict(list)  # by kind, the user's own first
        self.passed_over: list[str] = []
        for place in target.options.layers_from:
            self._add_named(place)
        if target.source_tree:
            self._add_tree(target.source_tree)
        self.kinds = sorted({*self._types, *self.uses})

    def _add_named(self, place: Path) -> None:
        if not place.is_dir():
            self._add(place, place.name, self._text(place), given=True)
            return
        texts = ((path, self._text(path)) for path in self._files_under(place))
        nets = [(path, text) for path, text in texts if _IS_NET.search(text) or "\0" in text]
        for path, text in nets:
            self._add(path, str(path.relative_to(place)), text, given=True)
        if not nets:
            self.passed_over.append(f"--layers-from {place} holds no net ({', '.join(_ENDINGS)}).")

    def _add_tree(self, tree: Path) -> None:
        """Most of a tree's nets are Caffe's own examples, and are not worth parsing."""
        types = [*self._types, *(each.type for each in every() if each.role == "python")]
        wanted = re.compile(f"[\"'](?:{'|'.join(map(re.escape, types))})[\"']")
        for path in self._files_under(tree):
            if wanted.search(text := self._text(path)):
                self._add(path, str(path.relative_to(tree)), text, given=False)

    def _files_under(self, root: Path) -> Iterator[Path]:
        folders, seen = deque([root]), 0
        while folders and seen < _MOST_ENTRIES:
            folder = folders.popleft()
            try:
                with os.scandir(folder) as listing:
                    entries = sorted(islice(listing, _MOST_IN_A_FOLDER), key=lambda e: e.name)
            except OSError as error:
                self.passed_over.append(f"{folder} was skipped: {error.strerror}.")
                continue
            seen += len(entries)
            if len(entries) == _MOST_IN_A_FOLDER:
                self.passed_over.append(f"{folder} was skipped: it has too many files.")
                continue
            for entry in (entry for entry in entries if not entry.name.startswith(".")):
                if entry.is_dir(follow_symlinks=False):
                    folders.append(Path(entry))
                elif entry.name.endswith(_ENDINGS) and entry.is_file():
                    yield Path(entry)
        if folders:
            self.passed_over.append(
                f"Only the first {_MOST_ENTRIES:,} files of {root} were searched for nets. "
                "Name deeper ones with --layers-from."
            )

    def _text(self, path: Path) -> str:
        try:
            if not path.is_file() or path.stat().st_size > _MOST_BYTES:
                raise OSError(0, f"it is not a file of at most {_MOST_BYTES >> 20} MiB")
            return path.read_text("utf-8", errors="replace")
        except OSError as error:
            self._pass_over(path, str(error.strerror))
            self._read.add(path.resolve())
            return ""

    def _add(self, path: Path, title: str, text: str, given: bool) -> None:
        if path.resolve() in self._read:
            return
        self._read.add(path.resolve())
        try:
            net = self._parse(text)
            directives = read_directives(path, text, input_shapes(net))
        except ValueError as error:
            self._pass_over(path, str(error))
            return
        for number, layer in enumerate(net.layer):
            is_python = named(layer.type).role == "python"
            has_code = is_python and (given or self._has_module(net, layer, path))
            if has_code or layer.type in self._types:
                use = Occurrence(path, f"{title}, layer {layer.name}", net, number, directives)
                self.uses[kind_of(layer)].append(use)

    def _parse(self, text: str) -> Any:
        net = self._target.schema.message("NetParameter")()
        if text.startswith("\ufeff") or "\0" in text:
            raise ValueError("Caffe reads only plain UTF-8 text, with no byte-order mark")
        try:
            text_format.Parse(text, net)
        except (text_format.ParseError, RecursionError) as error:
            raise ValueError(f"it does not parse: {str(error)[:200]}") from None
        if not net.layer:
            raise ValueError("it has no `layer`. Caffe's upgrade_net_proto_text converts `layers`")
        if lacking := sorted({layer.type for layer in net.layer} - self._target.layer_types):
            raise ValueError(f"this Caffe has no layer type {', '.join(lacking)[:200]}")
        return net

    def _has_module(self, net: Any, layer: Any, path: Path) -> bool:
        """A tree's examples name Python layers that only their own notebooks can import."""
        module = layer.python_param.module.replace(".", "/")
        folders = [*python_path(net, path.parent), self._target.package.parent]
        files = (f"{module}.py", f"{module}/__init__.py")
        return any(os.path.isfile(folder / file) for folder in folders for file in files)

    def _pass_over(self, path: Path, why: str) -> None:
        self.passed_over.append(f"{path} was skipped: {why.rstrip('.')}.")


@cache
def library_of(target: Target) -> NetLibrary:
    return NetLibrary(target)
