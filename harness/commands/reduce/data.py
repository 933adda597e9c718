"""Shortens the run, and removes the records and files that the failure does not need."""

from dataclasses import replace
from pathlib import Path

from .candidate import Candidate, LayerKey
from .failure import Spoiling
from .gathering import entries
from .search import Search

_MOST_ENTRIES = 2000  # in a folder that is searched file by file


def fewer_steps(search: Search) -> None:
    if not isinstance(search.failure, Spoiling):
        search.least(search.best.steps, search.best.with_steps)


def fewer_records(search: Search) -> None:
    def keeping(key: LayerKey, numbers: list[int]) -> Candidate | None:
        best = search.best
        records = {**best.records, key: replace(best.records[key], numbers=tuple(numbers))}
        return replace(best, records=records) if numbers else None

    for key, records in search.best.used_records.items():
        search.fewest(records.numbers, lambda numbers: keeping(key, numbers))  # noqa: B023


def fewer_files(search: Search) -> None:
    """A folder that is needed is then searched in its turn, unless it is a Python package."""
    settled: dict[str, Path] = {}
    open_to_doubt = dict(search.best.borrowed)
    while open_to_doubt:

        def keeping(names: list[str]) -> Candidate:
            kept = {name: open_to_doubt[name] for name in names}  # noqa: B023
            return replace(search.best, borrowed=settled | kept)

        needed = search.fewest(list(open_to_doubt), keeping)
        inner: dict[str, Path] = {}
        for name in needed:
            path = open_to_doubt[name]
            children = [] if (path / "__init__.py").exists() else list(entries(path))
            if 0 < len(children) <= _MOST_ENTRIES:
                inner |= {f"{name}/{child.name}": child for child in children}
            else:
                settled[name] = path
        if inner and not search.attempt(replace(search.best, borrowed=settled | inner)):
            return
        open_to_doubt = inner


def fewer_weights(search: Search) -> None:
    if search.best.plan.weights:
        search.attempt(replace(search.best, only_used_weights=True))
