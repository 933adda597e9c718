"""What git says has changed since a revision, committed or not."""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import CannotRun

_SUBMODULE = "160000"
# Git sets them for its hooks, and they would make every repository the hook's own.
_NAME_A_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class CannotTell(Exception):
    """Why anything may have changed."""


@dataclass(frozen=True)
class ChangedFile:
    path: Path  # with no link in its folders
    blob: tuple[Path, str] | None = None  # the repository and object that have its old content
    tracked: bool = False

    def before(self) -> bytes:
        return _git(self.blob[0], "cat-file", "blob", self.blob[1]) if self.blob else b""

    def now(self) -> bytes:
        return self.path.read_bytes() if self.path.is_file() else b""


@dataclass(frozen=True)
class Changes:
    files: list[ChangedFile]  # a renamed one is here under both its names
    tracked: set[Path]  # with their folders. Git cannot say whether anything else has changed.


def changes_since(tree: Path, revision: str) -> Changes:
    """In a submodule, `revision` may be its own or its superproject's, so both count."""
    tops = [Path(_text(tree, "rev-parse", "--show-toplevel"))]
    while above := _text(tops[-1], "rev-parse", "--show-superproject-working-tree"):
        tops.append(Path(above))
    commits = {top: commit for top in tops if (commit := _commit(top, revision))}
    for top in tops[1:] if commits else tops:
        if top not in commits and _text(top, "rev-parse", "--is-shallow-repository") == "true":
            raise CannotTell(f"not known, as {top} is a shallow clone that lacks {revision}")
    if not commits and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", revision):
        raise CannotTell(
            f"not known, as {tops[0]} lacks that commit"
        )  # as after a first or a forced push
    if not commits:
        raise CannotRun(f"--changed-since {revision}: {tops[0]} has no such commit, branch or tag.")
    files = (file for top, commit in commits.items() for file in _changed(top, commit))
    tracked = {top / name for top in commits for name in _listed(top, "--recurse-submodules")}
    folders = {above for folder in {path.parent for path in tracked} for above in folder.parents}
    return Changes(list(dict.fromkeys(files)), tracked | folders | {p.parent for p in tracked})


def _changed(top: Path, commit: str) -> Iterator[ChangedFile]:
    how = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
    fields = os.fsdecode(_git(top, "diff", *how, commit, "--")).split("\0")
    for facts, name in zip(fields[::2], fields[1::2], strict=False):
        old_mode, new_mode, old, *_ = facts.lstrip(":").split()
        if old_mode == new_mode == _SUBMODULE:
            yield from _changed(top / name, old)
        else:
            had_content = old.strip("0") and old_mode != _SUBMODULE
            yield ChangedFile(top / name, (top, old) if had_content else None, tracked=True)
    yield from (ChangedFile(top / name) for name in _listed(top, "--others", "--exclude-standard"))


def _commit(top: Path, revision: str) -> str | None:
    try:
        return _text(top, "rev-parse", "--verify", f"{revision}^{{commit}}")
    except CannotTell:
        return None


def _listed(top: Path, *which: str) -> list[str]:
    return os.fsdecode(_git(top, "ls-files", "-z", *which)).split("\0")[:-1]


def _text(folder: Path, *words: str) -> str:
    return os.fsdecode(_git(folder, *words)).removesuffix("\n")


def _git(folder: Path, *words: str) -> bytes:
    env = {name: value for name, value in os.environ.items() if name not in _NAME_A_REPOSITORY}
    try:
        done = subprocess.run(["git", "-C", folder, *words], env=env, capture_output=True)
    except OSError as error:
        raise CannotTell(f"not known, as git cannot be run ({error.strerror})") from None
    if done.returncode:
        said = os.fsdecode(done.stderr).partition("\n")[0].removeprefix("fatal: ")
        raise CannotTell(f"not known, as git says of {folder}: {said}")
    return done.stdout
