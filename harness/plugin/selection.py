"""`--changed-since`: which cases a change to a tree can affect. In doubt, all of them."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache, cached_property
from pathlib import Path

from ..builds.recipe.sources import PROTO
from ..catalogue.fault import Entry, Form
from ..catalogue.loading import built_in_folder, built_in_ids, own_case_files
from ..errors import CannotRun
from ..layers import every, named, scaffolding
from ..parity import added, generated, own
from ..parity.own.library import NET_ENDINGS
from ..parity.own.reach import is_fed_by
from ..reports.wording import listed
from ..targets.changes import CannotTell, ChangedFile, changes_since
from ..targets.dependence import Dependence
from ..targets.source_map import SourceMap
from ..targets.target import Target
from .items import Planned
from .settings import Settings

# Neither built nor read. In these patterns `*` also matches `/`.
_INERT = ("*.md", "*.rst", "*.ipynb", "*.pyc", "docs/*", "src/caffe/test/*")
_INERT_NAMES = ("README", "README.txt", "LICENSE", "LICENSE.txt", ".gitignore")
_BUILDS_OR_IS_PYCAFFE = ("python/caffe/", "cmake/", "scripts/")
_RECORD = "layer-types.txt"  # among the cases. tools/record_layer_types.py writes it.


def require_revision(settings: Settings) -> None:
    """A mistyped one is refused before the tree is built."""
    if settings.changed_since and (tree := settings.target_options.build.source_tree):
        with suppress(CannotTell):
            changes_since(tree, settings.changed_since)


class Scope:
    """What has changed in one target's tree, in terms of what cases depend on."""

    def __init__(self, target: Target, settings: Settings, outputs: Collection[Path]) -> None:
        self._target, self._settings = target, settings
        self._doubt: str | None = None  # why it selects everything
        self._reasons: list[str] = []  # each file that has an effect, with that effect
        self._answers: list[bool] = []
        self._types: set[str] = set()
        self._names: set[str] = set()  # of faults and of variants
        self._nets = False
        try:
            if not target.source_tree:
                raise CannotTell("not known, with no --source-tree")
            self._tree = target.source_tree.resolve()
            self._map = SourceMap(self._tree)
            self._add_changes(outputs)
        except CannotTell as doubt:
            self._doubt = str(doubt)

    def selects(self, plan: Planned) -> bool:
        """Another target's cases are not for it to leave out."""
        if plan.target is not self._target:
            return True
        self._answers.append(self._affects(plan.entry, plan.form))
        return self._answers[-1]

    @property
    def account(self) -> str:
        """Of the cases that it was asked about."""
        start = f"Changed in {self._target.label} since {self._settings.changed_since}:"
        if self._doubt:
            return f"{start} {self._doubt}. So every case was selected."
        what = listed(self._reasons, 4) or "nothing that is built or read"
        return f"{start} {what}. Selected {sum(self._answers):,} of {len(self._answers):,} cases."

    def _affects(self, entry: Entry, form: Form) -> bool:
        if self._doubt or not self._reasons:
            return bool(self._doubt)
        if self._names & {entry.id, variant_name(entry.id, form.variant)}:
            return True
        if self._nets and form.body is own.check_layer:
            return True
        return may_use(self._types, entry, form, self._target)

    def _add_changes(self, outputs: Collection[Path]) -> None:
        settings = self._settings
        changes = changes_since(self._tree, str(settings.changed_since))
        sources = {(self._tree / name).resolve(): name for name in [*self._map.files, PROTO]}
        compiled = (path for path, name in sources.items() if name.startswith(("src", "include")))
        inputs = [*compiled, *own_case_files(settings.cases or []), *self._nets_given]
        known = changes.tracked | {file.path for file in changes.files}
        for file in [*changes.files, *(ChangedFile(path) for path in inputs if path not in known)]:
            name = sources.get(file.path) or os.path.relpath(file.path, self._tree)
            if settings.baseline and file.path == settings.baseline.resolve():
                effect = self._add_baseline(file) if file.tracked else None
            else:
                effect = None if _is_in(file.path, outputs) else self._add_file(file, name)
            self._reasons += [f"{name} ({effect})"] if effect else []

    @cached_property
    def _dependence(self) -> Dependence:
        return Dependence(self._map)

    @property
    def _nets_given(self) -> list[Path]:
        return [path.resolve() for path in self._target.options.layers_from]

    def _add_file(self, file: ChangedFile, name: str) -> str | None:
        """Returns what it affects, if anything."""
        is_net = name.endswith(NET_ENDINGS) or file.path in self._nets_given
        self._nets |= is_net
        if _is_in(file.path, [folder.resolve() for folder in self._settings.cases or []]):
            return None if name.endswith(".pyc") else self._add_own_case(file)
        if is_net:
            return "the fork's own layers"
        is_outside = name.startswith("../")
        may_be_imported = name.endswith(".py") and not name.startswith(_BUILDS_OR_IS_PYCAFFE)
        is_inert = file.path.name in _INERT_NAMES or any(fnmatch(name, each) for each in _INERT)
        if is_inert and not may_be_imported:
            return None
        if may_be_imported or (is_outside and self._target.kind == "managed"):
            self._types |= {each.type for each in every() if each.role == "python"}
            return "Python layers"
        types = self._dependence.types_affected_by(name, file.before().decode(errors="replace"))
        if not types:
            news = "" if file.tracked else "is not in git and "
            raise CannotTell(f"{name}, which {news}may affect anything")
        self._require_built(file, name)
        # One that a fork's own macro declares, say, could be made of any other.
        types |= {kind for kind in self._target.layer_types if not self._map.classes_of(kind)}
        self._types |= types
        return listed(sorted(types))

    def _add_own_case(self, file: ChangedFile) -> str:
        """A fork's cases run after any change. They may also amend ours, or cover a layer type."""
        text = file.before() + file.now()
        self._names |= {id for id in built_in_ids() if id.encode() in text}
        self._nets |= b"layer_parity" in text
        return "--cases"

    def _add_baseline(self, file: ChangedFile) -> str:
        try:
            old, new = (
                {json.dumps(row, sort_keys=True): row for row in json.loads(text)["results"]}
                for text in (file.before(), file.now())
            )
            rows = [(old | new)[key] for key in old.keys() ^ new.keys()]
            self._names |= {variant_name(row["fault"], row["variant"]) for row in rows}
        except (ValueError, KeyError, TypeError):
            raise CannotTell("the whole baseline") from None
        return "the cases whose rows differ"

    def _require_built(self, file: ChangedFile, name: str) -> None:
        target = self._target
        is_unused = name.endswith(".cu") and target.gpu.cpu_only_build
        is_ours_to_check = target.kind != "managed" and name.startswith("src/") and not is_unused
        if is_ours_to_check and file.path.stat().st_mtime > target.library.stat().st_mtime:
            raise CannotRun(
                f"{name} is newer than {target.library}. Build the tree first, or have it built "
                "with --caffe source --source-tree."
            )


def _is_in(path: Path, places: Collection[Path]) -> bool:
    return any(map(path.is_relative_to, places))


def variant_name(fault: str, variant: str) -> str:
    return f"{fault}[{variant}]"


def may_use(types: set[str], entry: Entry, form: Form, target: Target) -> bool:
    """Whether its nets may name one of those layer types."""
    if form.body is own.check_layer:
        kind = form.arguments["kind"]
        used = {kind.partition(".")[0], *_scaffolding()}
        return bool(types & used) or is_fed_by(target, kind, types)
    if form.body is generated.check_family:  # whatever the seed
        family, defined = form.arguments["family"], {x.type for x in every() if x.is_defined}
        beside = [scaffolding.PLAIN] * (named(family).role in ("loss", "metric"))
        return bool(types & ({family, *beside, *_scaffolding()} if family in defined else defined))
    if form.body is added.check_group:
        return not types.isdisjoint(added.layer_types(target, form.arguments["group"]))
    recorded = recorded_types().get(variant_name(entry.id, form.variant))
    return recorded is None or bool(types & recorded)


@cache
def recorded_types() -> dict[str, set[str]]:
    lines = (built_in_folder() / _RECORD).read_text().splitlines()
    rows = (line.rpartition(":") for line in lines if not line.startswith("#"))
    return {name: set(types.split()) for name, _, types in rows}


def _scaffolding() -> Iterator[str]:
    yield from (scaffolding.learning_identity("", "", wide)["type"] for wide in (False, True))
    yield scaffolding.product([], "")["type"]
