"""Finds the case.py files and reads their declarations."""

import difflib
import importlib.util
import os
import sys
import traceback
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType

from ..errors import CannotRun
from .amendments import KnownFailure, Wording
from .fault import Entry, Fault
from .prefetch import Download
from .symptom import Symptom

CASE_FILE = "case.py"


@dataclass
class Catalogue:
    entries: dict[str, Entry] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)  # by id
    wordings: list[Wording] = field(default_factory=list)
    known_failures: list[KnownFailure] = field(default_factory=list)
    downloads: list[Download] = field(default_factory=list)

    @property
    def faults(self) -> list[Fault]:
        return [entry for entry in self.entries.values() if isinstance(entry, Fault)]

    def symptoms(self, entry: Entry) -> list[Symptom]:
        """Its own, and those that forks added."""
        own = entry.symptoms if isinstance(entry, Fault) else ()
        return [*own, *(word.symptom for word in self.wordings if word.fault == entry.id)]

    def find(self, fault_id: str) -> Entry:
        if fault_id not in self.entries:
            raise CannotRun(_no_such_fault(fault_id, self.entries))
        return self.entries[fault_id]

    def add_file(self, path: Path) -> None:
        for name, value in vars(_import_file(path)).items():
            if name == "__builtins__":
                continue
            group = value.values() if isinstance(value, dict) else value
            for declared in group if isinstance(value, list | tuple | dict) else [value]:
                if isinstance(declared, Entry):
                    self._add_entry(declared, path)
                elif isinstance(declared, Wording):
                    self.wordings.append(declared)
                elif isinstance(declared, KnownFailure):
                    self.known_failures.append(declared)
                elif isinstance(declared, Download):
                    self.downloads.append(declared)

    def _add_entry(self, entry: Entry, path: Path) -> None:
        if self.entries.setdefault(entry.id, entry) is not entry:
            raise CannotRun(f"{path} declares {entry.id}, as {self.files[entry.id]} does.")
        if isinstance(entry, Fault) and not (entry.has_case or entry.not_run):
            raise CannotRun(f"{path}: {entry.id} has no case. Add one, or say why in not_run.")
        self.files[entry.id] = path


def built_in_folder() -> Path:
    spec = importlib.util.find_spec("caffe_faults.cases")
    assert spec and spec.origin
    return Path(spec.origin).parent


@cache
def built_in_files() -> tuple[Path, ...]:
    return tuple(sorted(built_in_folder().resolve().glob(f"*/{CASE_FILE}")))


def built_in_ids() -> list[str]:
    return [path.parent.name for path in built_in_files()]


def case_files(place: Path) -> list[Path]:
    """The case files at `place` or up to two folders below it. Others' case.py are left alone."""
    patterns = (CASE_FILE, f"*/{CASE_FILE}", f"*/*/{CASE_FILE}")
    found = [place] if place.name == CASE_FILE else [p for g in patterns for p in place.glob(g)]
    return sorted(p.resolve() for p in found if p.is_file() and b"caffe_faults" in p.read_bytes())


def read_catalogue(files: Iterable[Path]) -> Catalogue:
    catalogue = Catalogue()
    for path in dict.fromkeys(files):
        catalogue.add_file(path)
    known = {*catalogue.entries, *built_in_ids()}
    amendments: list[Wording | KnownFailure] = [*catalogue.wordings, *catalogue.known_failures]
    for amendment in amendments:
        if amendment.fault not in known:
            kind = type(amendment).__name__
            raise CannotRun(f"In a {kind}: {_no_such_fault(amendment.fault, known)}")
    return catalogue


def own_case_files(folders: Sequence[Path]) -> list[Path]:
    """The case files of `--cases` folders, each of which must have one."""
    files = []
    for folder in folders:
        found = case_files(folder)
        if not found:
            problem = f"holds no {CASE_FILE}" if folder.exists() else "does not exist"
            raise CannotRun(f"--cases {folder} {problem}. See docs/forks.md for its layout.")
        files += found
    return files


def load_catalogue(own_folders: Sequence[Path] = ()) -> Catalogue:
    """The built-in faults, and those of a fork's own folders."""
    return read_catalogue([*built_in_files(), *own_case_files(own_folders)])


def _import_file(path: Path) -> ModuleType:
    name = "caffe_faults_case_" + os.fsencode(path).hex()
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except Exception as error:
            del sys.modules[name]
            frames = traceback.extract_tb(error.__traceback__)
            line = "".join([f":{f.lineno}" for f in frames if f.filename == str(path)][-1:])
            raise CannotRun(f"{path}{line}: {type(error).__name__}: {error}") from error
    return sys.modules[name]


def _no_such_fault(fault_id: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(fault_id, list(known), n=1)
    hint = f"Did you mean {close[0]}?" if close else "`caffe-faults list` shows them all."
    return f"There is no fault {fault_id!r}. {hint}"
