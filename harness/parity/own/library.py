"""The real nets in which a target's own layers appear: in its tree, and under --layers-from."""

import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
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
from .configuration import bare
from .settings import settings_of

NET_ENDINGS = (".prototxt", ".pt", ".pbtxt")
_MOST_USES = 5  # of one kind
_MOST_BYTES = 8 << 20
_MOST_ENTRIES = 100_000  # a checkout may hold a whole data set
_MOST_IN_A_FOLDER = 5_000
_WORD = re.compile(r'(?<![\w"/])[A-Za-z]\w+')  # of a setting or an enum, and not of a path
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

    @property
    def phase(self) -> str:
        return "TEST" if phases(self.layer) == {1} else "TRAIN"


def phases(layer: Any) -> set[int]:
    """0 is TRAIN and 1 is TEST. Stages are ignored: any layer that makes a blob will do."""
    included = {rule.phase if rule.HasField("phase") else None for rule in layer.include}
    return {0, 1} if not included or None in included else included  # type: ignore[return-value]


def kind_of(layer: Any) -> str:
    """A layer's type. Each Python class is a type of its own."""
    if named(layer.type).role != "python":
        return str(layer.type)
    return f"{layer.type}.{layer.python_param.module}.{layer.python_param.layer}"


def _distinct(uses: list[Occurrence]) -> list[Occurrence]:
    """Those with given values, or else the first. Then those with most words that the rest lack."""
    left: dict[tuple[str, str], Occurrence] = {}
    for use in sorted(uses, key=lambda use: not (use.directives.values or use.directives.excuses)):
        layer, with_values = use.layer, use.title * bool(use.directives.values)
        text = f"bottoms{len(layer.bottom)} tops{len(layer.top)} {use.phase} {bare(layer)}"
        left.setdefault((text, with_values), use)
    words = {key: set(_WORD.findall(key[0])) for key in left}
    chosen: list[Occurrence] = []
    while left and len(chosen) < _MOST_USES:
        key = max(left, key=lambda key: (bool(key[1]), len(words[key]) if chosen else 0))
        chosen.append(left.pop(key))
        words = {each: words[each] - words[key] for each in left}
    return chosen


def _names(text: str, types: list[str]) -> bool:
    return any(f'"{each}"' in text or f"'{each}'" in text for each in types)


class NetLibrary:
    """A net is parsed when a layer in it is asked for: a detector's takes a tenth of a second."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._types = coverage.uncovered(target)
        self._python = [each.type for each in every() if each.role == "python"]
        self._titles: dict[Path, str] = {}  # of the nets, the user's own first
        self._parsed: dict[Path, list[Occurrence]] = {}
        self._passed_over: list[str] = []
        self.texts: dict[Path, str] = {}  # of every prototxt, solvers too
        for place in target.options.layers_from:
            self._add_named(place)
        self._given = set(self._titles)
        if target.source_tree:
            self._add_tree(target.source_tree)
        python = (kind_of(use.layer) for use in self._uses_beside(self._python))
        self.kinds = sorted({*self._types, *python})

    def uses(self, kind: str) -> list[Occurrence]:
        """A few that differ: a net often repeats a layer, and a tree a net."""
        beside = self._uses_beside([kind.partition(".")[0]])
        return _distinct([use for use in beside if kind_of(use.layer) == kind])

    def namesakes(self, kind: str) -> list[str]:
        """A type with no settings of its own may be a variant of the one with the nearest name."""
        if settings_of(self._target.schema.message("LayerParameter")(type=kind)):
            return []
        return get_close_matches(kind, set(self.kinds) - {kind}, n=1, cutoff=0.5)

    @property
    def passed_over(self) -> list[str]:
        for path in self._titles:
            self._uses_in(path)
        return sorted(set(self._passed_over))

    def _uses_beside(self, types: list[str]) -> list[Occurrence]:
        paths = (path for path in self._titles if _names(self.texts[path], types))
        return [use for path in paths for use in self._uses_in(path)]

    def _add_named(self, place: Path) -> None:
        if not place.is_dir():
            self._text(place)
            self._add(place, place.name)
            return
        texts = ((path, self._text(path)) for path in self._files_under(place))
        nets = [path for path, text in texts if _IS_NET.search(text) or "\0" in text]
        for path in nets:
            self._add(path, str(path.relative_to(place)))
        if not nets:
            self._passed_over.append(
                f"--layers-from {place} holds no net ({', '.join(NET_ENDINGS)})."
            )

    def _add_tree(self, tree: Path) -> None:
        """Most of a tree's nets are Caffe's own examples, and are not worth parsing."""
        for path in self._files_under(tree):
            if _names(self._text(path), [*self._types, *self._python]):
                self._add(path, str(path.relative_to(tree)))

    def _add(self, path: Path, title: str) -> None:
        if path in self.texts and not any(map(path.samefile, self._titles)):
            self._titles[path] = title

    def _files_under(self, root: Path) -> Iterator[Path]:
        folders, seen = deque([root]), 0
        while folders and seen < _MOST_ENTRIES:
            folder = folders.popleft()
            try:
                with os.scandir(folder) as listing:
                    entries = sorted(islice(listing, _MOST_IN_A_FOLDER), key=lambda e: e.name)
            except OSError as error:
                self._passed_over.append(f"{folder} was skipped: {error.strerror}.")
                continue
            seen += len(entries)
            if len(entries) == _MOST_IN_A_FOLDER:
                self._passed_over.append(f"{folder} was skipped: it has too many files.")
                continue
            for entry in (entry for entry in entries if not entry.name.startswith(".")):
                if entry.is_dir(follow_symlinks=False):
                    folders.append(Path(entry))
                elif entry.name.endswith(NET_ENDINGS) and entry.is_file():
                    yield Path(entry)
        if folders:
            self._passed_over.append(
                f"Only the first {_MOST_ENTRIES:,} files of {root} were searched for nets. "
                "Name deeper ones with --layers-from."
            )

    def _text(self, path: Path) -> str:
        try:
            if not path.is_file() or path.stat().st_size > _MOST_BYTES:
                raise OSError(0, f"it is not a file of at most {_MOST_BYTES >> 20} MiB")
            self.texts[path] = path.read_text("utf-8", errors="replace")
        except OSError as error:
            self._pass_over(path, str(error.strerror))
        return self.texts.get(path, "")

    def _uses_in(self, path: Path) -> list[Occurrence]:
        if path not in self._parsed:
            try:
                self._parsed[path] = list(self._own_layers(path, self.texts[path]))
            except ValueError as error:
                self._parsed[path] = []
                self._pass_over(path, str(error))
        return self._parsed[path]

    def _own_layers(self, path: Path, text: str) -> Iterator[Occurrence]:
        net = self._parse(text)
        directives = read_directives(path, text, input_shapes(net))
        for number, layer in enumerate(net.layer):
            is_python = layer.type in self._python
            has_code = is_python and (path in self._given or self._has_module(net, layer, path))
            if has_code or layer.type in self._types:
                title = f"{self._titles[path]}, layer {layer.name}"
                yield Occurrence(path, title, net, number, directives)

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
        self._passed_over.append(f"{path} was skipped: {why.rstrip('.')}.")


@cache
def library_of(target: Target) -> NetLibrary:
    return NetLibrary(target)
