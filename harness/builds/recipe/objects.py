"""Compiling through a cache of object files, each named by all that went into it.

Builds share this cache, so a tree that differs by one line costs one compilation.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from ...machine.limits import available_memory, core_count
from ..cache import cache_root, locked
from ..progress import progress
from . import portability
from .commands import CommandFailed, run

_BYTES_PER_COMPILER = 1 << 30


@dataclass(frozen=True)
class Unit:
    """One compilation."""

    source: str
    command: tuple[str, ...]  # without the input and the output
    key: str  # a digest of the command, the source and its headers
    prelude: str | None = None  # a header that `command` includes, worth precompiling
    inputs: frozenset[str] = frozenset()  # the tree's files that it may read

    @property
    def object(self) -> Path:
        return cache_root() / "objects" / f"{Path(self.source).name}-{self.key}.o"


def compile_missing(
    units: Sequence[Unit], tree: Path, title: str, optional: Sequence[Unit] = ()
) -> dict[Unit, CommandFailed]:
    """Put every unit's object in the cache. Return the failures of those that are `optional`."""
    missing = [unit for unit in (*units, *optional) if not unit.object.exists()]
    sharing = [unit for unit in missing if unit.prelude]
    # The slowest go first, so that no core idles at the end.
    missing.sort(key=lambda unit: (bool(unit.prelude), -(tree / unit.source).stat().st_size))
    jobs = max(1, min(core_count(), available_memory() // _BYTES_PER_COMPILER))
    failures = {}
    with progress(title, len(missing)) as reach, ThreadPoolExecutor(jobs) as pool:
        # Precompiling costs about as much as it saves on three files.
        precompiling = pool.submit(_precompile, sharing[0], tree) if len(sharing) > 3 else None

        def compile_one(unit: Unit) -> None:
            if precompiling and unit.prelude:
                precompiling.result()
            try:
                compile_unit(unit, tree)
            except CommandFailed as failure:
                if unit not in optional:
                    raise
                failures[unit] = failure

        try:
            futures = [pool.submit(compile_one, unit) for unit in missing]
            for done, future in enumerate(as_completed(futures), 1):
                future.result()
                reach(done)
        finally:
            pool.shutdown(cancel_futures=True)
            if precompiling:
                (tree / f"{sharing[0].prelude}.gch").unlink(missing_ok=True)
    return failures


def _precompile(unit: Unit, tree: Path) -> None:
    """The compiler uses `HEADER.gch` in place of `HEADER` when it finds one beside it."""
    command = [word for word in unit.command if word != f"-include{unit.prelude}"]
    command += ["-xc++-header", "-c", str(unit.prelude), "-o", f"{unit.prelude}.gch"]
    run("precompile headers", command, tree)


def compile_unit(unit: Unit, tree: Path) -> None:
    with locked(unit.object, announce=False):
        if not unit.object.exists():
            # A compiler may outlive a killed build, so it never writes to a name others use.
            partial = unit.object.with_suffix(f".{os.getpid()}.partial")
            try:
                _run_compiler(unit, tree, partial)
                partial.replace(unit.object)
            finally:
                partial.unlink(missing_ok=True)


def _run_compiler(unit: Unit, tree: Path, output: Path) -> None:
    job, command = f"compile {unit.source}", [*unit.command, "-c", unit.source, "-o", str(output)]
    try:
        run(job, command, tree)
    except CommandFailed as failure:
        flags = portability.remedy(failure.output, tree)
        if flags is None:
            raise
        run(job, [*command, *flags], tree)
