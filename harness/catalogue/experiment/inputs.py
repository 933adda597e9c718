"""Writes a job's input files. The controller does it: a target often lacks lmdb and h5py."""

import os
import re
import shutil
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import needs
from ..needs import Need
from .leveldb_files import write_leveldb
from .prototxt import Word, fields_text
from .signals import Skipped

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from ...targets.target import Target

PathName = str | os.PathLike[str]

_SOLVER_DEFAULTS = {
    "net": "net.prototxt",
    "base_lr": 0.05,
    "lr_policy": "fixed",
    "max_iter": 30,
    "display": 1,
    "snapshot_after_train": False,
}
_SOLVER_ENUMS = ("solver_mode", "solver_type", "snapshot_format")
_READERS = {"data_param": "DataParameter", "image_data_param": "ImageDataParameter"}


class Inputs:
    # Where a fork reads with several threads, they take records in turn, and race with the net.
    one_reader = True

    def __init__(self, folder: Path, target: "Target", device: str) -> None:
        self.folder = folder
        self.target = target
        self.device = device  # "cpu" or "gpu"
        self.writing_only = False  # for a reproducer that this target cannot run
        self.random_seed = 1  # of the solvers that it writes
        self.has_solver = False

    def require(self, *wanted: Need) -> None:
        """Skips this form unless the target meets every need."""
        for need in wanted:
            if not self.writing_only and not need.met(self.target):
                raise Skipped(need.reason)

    def path(self, name: PathName) -> Path:
        """The place for a file of the job, with its folder made."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name: PathName, content: str | bytes) -> None:
        """Text loses its common indentation."""
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode("utf-8", "surrogateescape")
        self.path(name).write_bytes(content)

    def copy(self, source: PathName) -> None:
        """A file, or a folder such as a database, under its own name."""
        source = Path(os.path.abspath(source))
        if source.is_dir():
            shutil.copytree(source, self.path(source.name), dirs_exist_ok=True)
        else:
            self.write(source.name, source.read_bytes())
            self.path(source.name).chmod(source.stat().st_mode | 0o600)

    def net(self, *parts: str, name: PathName = "net.prototxt") -> None:
        text = "".join(parts)
        for block, message in _READERS.items():
            opening = re.compile(rf"\b{block} \{{(?![^}}]*\bthreads:)")
            wanted = self.one_reader and opening.search(text)
            if wanted and self.target.schema.has_field(f"{message}.threads"):
                text = opening.sub(r"\g<0> threads: 1", text)
        self.write(name, text)

    def solver(self, name: PathName = "solver.prototxt", **fields: Any) -> None:
        """A short, seeded run of net.prototxt on the job's device. None removes a default."""
        self.has_solver = True
        own = {"random_seed": self.random_seed, "solver_mode": self.device.upper()}
        fields = {**_SOLVER_DEFAULTS, **own, **fields}
        if fields.get("type") and not self.target.schema.has_field("SolverParameter.type"):
            fields["solver_type"] = fields.pop("type").upper()  # as it was before October 2015
        fields |= {key: Word(fields[key]) for key in _SOLVER_ENUMS if fields.get(key)}
        self.write(name, fields_text(**fields))

    def datum(self, image: "ArrayLike", label: int = 0) -> bytes:
        """A record from a CxHxW array, or from the bytes of an encoded image."""
        if int(label) != float(label):
            raise ValueError(f"A record's label is a whole number, not {label}. Use hdf5().")
        datum = self.target.schema.message("Datum")(label=int(label))
        if isinstance(image, bytes):
            datum.data, datum.encoded = image, True
        else:
            array = _image(image)
            datum.channels, datum.height, datum.width = array.shape
            if array.dtype == "uint8":
                datum.data = array.tobytes()
            else:
                datum.float_data.extend(_float32(array).ravel().tolist())
        return bytes(datum.SerializeToString())

    def lmdb(self, name: PathName, images: "Iterable[ArrayLike]", labels: Iterable[int]) -> None:
        """Keys are the records' numbers, as eight digits."""
        self.lmdb_records(name, self._records(images, labels))

    def lmdb_records(self, name: PathName, records: Iterable[bytes], key: bytes = b"%08d") -> None:
        import lmdb

        self.require(needs.lmdb)
        records = list(records)
        size = (1 << 26) + 3 * sum(len(record) + 64 for record in records)  # pages are not filled
        path, version = str(self.path(name)), self.target.lmdb_version
        with (
            lmdb.open(path, map_size=size, sync=False, lock=False, lib_version=version) as database,
            database.begin(write=True) as transaction,
        ):
            transaction.drop(database.open_db(txn=transaction), delete=False)  # an earlier call's
            for number, record in enumerate(records):
                transaction.put(key % number, record)

    def leveldb(self, name: PathName, images: "Iterable[ArrayLike]", labels: Iterable[int]) -> None:
        """As `lmdb`."""
        self.require(needs.leveldb)
        records = enumerate(self._records(images, labels))
        write_leveldb(self.path(name), ((b"%08d" % number, record) for number, record in records))

    def _records(self, images: "Iterable[ArrayLike]", labels: Iterable[int]) -> list[bytes]:
        images, labels = list(images), list(labels)
        if len(images) != len(labels):
            raise ValueError(f"There are {len(images)} images, but {len(labels)} labels.")
        return list(map(self.datum, images, labels))

    def hdf5(self, name: PathName, **datasets: "ArrayLike") -> None:
        """Writes NAME.h5 as float32, and NAME.txt, the list that HDF5Data takes as its source."""
        import h5py

        self.require(needs.hdf5)
        name, arrays = os.fspath(name), list(map(_float32, datasets.values()))
        with h5py.File(self.path(f"{name}.h5"), "w") as file:
            for key, array in zip(datasets, arrays, strict=True):
                file.create_dataset(key, data=array, track_times=False)
        self.write(f"{name}.txt", f"{name}.h5\n")

    def blob_file(self, name: PathName, values: "ArrayLike") -> None:
        """A CxHxW array as a BlobProto, the format of mean files."""
        array = _float32(_image(values))
        blob = self.target.schema.message("BlobProto")(num=1, data=array.ravel().tolist())
        blob.channels, blob.height, blob.width = array.shape
        self.write(name, blob.SerializeToString())

    def model(self, name: PathName, **layers: "Sequence[ArrayLike]") -> None:
        """A caffemodel with the given arrays, weights first, for each layer."""
        net = self.target.schema.message("NetParameter")()
        for layer_name, arrays in layers.items():
            blobs = net.layer.add(name=layer_name).blobs
            for array in map(_float32, arrays):
                blobs.add(data=array.ravel().tolist()).shape.dim.extend(array.shape)
        self.write(name, net.SerializeToString())

    def array(self, name: PathName, values: "ArrayLike") -> None:
        """A .npy file, for a script to load."""
        import numpy as np

        np.save(self.path(name), values)

    def png(self, image: "ArrayLike") -> bytes:
        """A CxHxW array of bytes, or of uint16, as an encoded image."""
        import cv2

        array = _image(image)
        if array.dtype != "uint16":
            if not (array.clip(0, 255).round() == array).all():
                raise ValueError("An image's pixels are whole numbers from 0 to 255.")
            array = array.astype("uint8")
        return bytes(cv2.imencode(".png", array.transpose(1, 2, 0))[1].tobytes())


def _image(values: "ArrayLike") -> "NDArray[Any]":
    import numpy as np

    if (array := np.asarray(values)).ndim != 3:
        raise ValueError(f"An image is a CxHxW array, and this one has the shape {array.shape}.")
    return array


def _float32(values: "ArrayLike") -> "NDArray[Any]":
    """Fractions are rounded, as Caffe would. Any other change to a value is refused."""
    import numpy as np

    array = np.asarray(values)
    with np.errstate(over="ignore"):
        stored = array.real.astype("float32")
    lost = np.isinf(stored) != np.isinf(array) if array.dtype.kind == "f" else stored != array
    if lost.any():
        raise ValueError(f"Caffe reads float32, which cannot hold {array[lost][0]}.")
    return stored
