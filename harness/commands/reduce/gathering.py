"""Takes from the user's folders what a reproducer might need: records, modules and files."""

import copy
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...data import shadows
from ...data.database import Database
from ...data.dataset import Damaged, Dataset, Unreadable
from ...data.opening import dataset_of
from ...data.stores import LevelDb, Lmdb
from ...errors import CannotRun
from ...job.bench import Bench
from ...job.model import Plan
from ...job.request import JobRequest
from ...layers import named
from .candidate import KeptRecords, LayerKey, key_of

MODULES = "python"  # the reproducer's folder for them
_NEVER_BORROWED = ("__pycache__", "caffe", ".git")


def gather_records(
    bench: Bench, plan: Plan, offenders: dict[str, list[int]], most: int, spread: bool
) -> dict[LayerKey, KeptRecords]:
    """The offenders and up to `most` others: the first ones, or ones spread over the whole set.

    They are copied once, so that no attempt goes back to a large database.
    """
    gathered = {}
    for layer in (layer for net in plan.nets for layer in net.layers):
        dataset = _dataset(bench, layer.param, bench.request.folder)
        if not dataset or key_of(layer) in gathered:
            continue
        pool, param = bench.new_folder(), copy.deepcopy(layer.param)
        try:
            count = dataset.count()
            others = range(0, count, -(-count // most) if spread and count else 1)[:most]
            numbers = list(dict.fromkeys([*offenders.get(dataset.source, ()), *others]))
            dataset.extract(numbers, param, pool, "pool")
        except Unreadable:
            continue
        except Damaged as error:
            raise CannotRun(f"{dataset.source} is damaged, and cannot be cut: {error}.") from None
        pooled = _dataset(bench, param, pool)
        assert pooled
        gathered[key_of(layer)] = KeptRecords(pooled, tuple(range(pooled.count())))
    return gathered


def _dataset(bench: Bench, param: Any, folder: Path) -> Dataset | None:
    """A database is copied as what it is, whatever the layer's type and backend say."""
    schema = bench.target.schema
    if not param.data_param.source:
        return None if named(param.type).reads == "database" else dataset_of(param, folder, schema)
    path = folder / param.data_param.source
    if shadows.is_lmdb(path):
        return Database(param, Lmdb(path), schema.message("Datum"))
    if not shadows.is_leveldb(path):
        return None
    if not LevelDb.is_supported():
        raise CannotRun(f"To copy records from {path}, install the Python package plyvel.")
    return Database(param, LevelDb(path), schema.message("Datum"))


def borrowable(request: JobRequest) -> dict[str, Path]:
    """All that a layer could import, or open by a relative path."""
    modules = [path for folder in reversed(request.python_path) for path in entries(folder)]
    return {path.name: path for path in entries(request.folder)} | {
        f"{MODULES}/{path.name}": path for path in modules
    }


def entries(folder: Path) -> Iterator[Path]:
    names = sorted(os.listdir(folder)) if os.access(folder, os.R_OK) and folder.is_dir() else []
    return (folder / name for name in names if name not in _NEVER_BORROWED)


def snapshot_start(bench: Bench, plan: Plan) -> int:
    """The iteration that its snapshot is at. One that cannot be read starts nowhere."""
    if not plan.snapshot:
        return 0
    if not plan.snapshot.endswith(".h5"):
        return int(getattr(bench.parsed("SolverState", plan.snapshot), "iter", 0))
    import h5py

    try:
        with h5py.File(bench.request.resolve(plan.snapshot), "r", locking=False) as file:
            return int(file["iter"][0])
    except (OSError, KeyError):
        return 0
