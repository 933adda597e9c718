"""Which data set a layer reads."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from ..layers import named
from ..targets.schema import Schema
from .database import Database
from .dataset import Damaged, Dataset, Unreadable
from .hdf5_list import Hdf5List
from .image_list import ImageList
from .stores import LevelDb, Lmdb


def dataset_of(param: Any, folder: Path, schema: Schema) -> Dataset | None:
    """None for a layer that only Caffe can read for us."""
    record = named(param.type)
    if not record.scannable:
        return None
    if record.reads == "image list":
        return ImageList(param, folder)
    if record.reads == "hdf5 list":
        return Hdf5List(param, folder)
    is_unknown = record.role == "unknown" and not param.bottom and param.data_param.source
    if record.reads != "database" and not is_unknown:
        return None
    in_leveldb = param.data_param.backend == param.data_param.LEVELDB
    if in_leveldb and not LevelDb.is_supported():
        return None
    store = (LevelDb if in_leveldb else Lmdb)(folder / param.data_param.source)
    kinds = schema.records(record.datum)
    kind = _own_record(store, kinds[:-1]) if is_unknown else kinds[0]
    return Database(param, store, kind) if kind else None


def _own_record(store: Lmdb | LevelDb, kinds: list[Any]) -> Any:
    """The one of a fork's messages that has every field of the first record."""
    for kind in kinds:
        with suppress(Unreadable, Damaged, DecodeError, StopIteration):
            record = kind.FromString(next(store.records())[1])
            if record.ListFields() and not UnknownFieldSet(record):
                return kind
    return None
