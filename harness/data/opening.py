"""Which data set a layer reads."""

from pathlib import Path
from typing import Any

from ..targets.schema import Schema
from .database import Database
from .dataset import Dataset
from .hdf5_list import Hdf5List
from .image_list import ImageList
from .stores import LevelDb, Lmdb


def dataset_of(param: Any, folder: Path, schema: Schema) -> Dataset | None:
    """None for a layer that only Caffe can read for us. Nothing is opened yet."""
    if param.type == "ImageData":
        return ImageList(param, folder)
    if param.type == "HDF5Data":
        return Hdf5List(param, folder)
    own_record = not param.bottom and param.data_param.source and schema.record_type(param.type)
    if param.type != "Data" and not own_record:
        return None
    in_leveldb = param.data_param.backend == param.data_param.LEVELDB
    if in_leveldb and not LevelDb.is_supported():
        return None
    store = (LevelDb if in_leveldb else Lmdb)(folder / param.data_param.source)
    return Database(param, store, own_record or schema.message("Datum"))


def is_leveldb_layer(param: Any) -> bool:
    return bool(param.data_param.source and param.data_param.backend == param.data_param.LEVELDB)
