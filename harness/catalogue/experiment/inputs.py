"""Writes a job's input files. The controller does it: a target often lacks lmdb and h5py."""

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
    from numpy.typing import NDArray

    from ...targets.target import Target

_SOLVER_DEFAULTS = {
    "net": "net.prototxt",
    "base_lr": 0.05,
    "lr_policy": "fixed",
    "max_iter": 30,
    "display": 1,
    "random_seed": 1,
    "snapshot_after_train": False,
}
_SOLVER_ENUMS = ("solver_mode", "solver_type", "snapshot_format")


class Inputs:
    def __init__(self, folder: Path, target: "Target", device: str) -> None:
        self.folder = folder
        self.target = target
        self.device = device  # "cpu" or "gpu"
        self.writing_only = False  # for a reproducer that this target cannot run

    def require(self, *wanted: Need) -> None:
        """Skips this form unless the target meets every need."""
        for need in wanted:
            if not self.writing_only and not need.met(self.target):
                raise Skipped(need.reason)

    def path(self, name: str) -> Path:
        """The place for a file of the job, with its folder made."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name: str, content: str | bytes) -> None:
        """Text loses its common indentation."""
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        self.path(name).write_bytes(content)

    def copy(self, source: Path) -> None:
        self.write(source.name, source.read_bytes())

    def net(self, *parts: str, name: str = "net.prototxt") -> None:
        self.write(name, "".join(parts))

    def solver(self, name: str = "solver.prototxt", **fields: Any) -> None:
        """A short, seeded run of net.prototxt on the job's device. None removes a default."""
        fields = {**_SOLVER_DEFAULTS, "solver_mode": self.device.upper(), **fields}
        if fields.get("type") and not self.target.schema.has_field("SolverParameter.type"):
            fields["solver_type"] = fields.pop("type").upper()  # as it was before October 2015
        fields |= {key: Word(fields[key]) for key in _SOLVER_ENUMS if fields.get(key)}
        self.write(name, fields_text(**fields))

    def datum(self, image: "NDArray[Any] | bytes", label: int = 0) -> bytes:
        """A record from a CxHxW array, or from the bytes of an encoded picture."""
        datum = self.target.schema.message("Datum")(label=int(label))
        if isinstance(image, bytes):
            datum.data, datum.encoded = image, True
        else:
            datum.channels, datum.height, datum.width = image.shape
            if image.dtype == "uint8":
                datum.data = image.tobytes()
            else:
                datum.float_data.extend(image.ravel().tolist())
        return bytes(datum.SerializeToString())

    def lmdb(
        self, name: str, images: "Iterable[NDArray[Any] | bytes]", labels: Iterable[int]
    ) -> None:
        """Keys are the records' numbers, as eight digits."""
        self.lmdb_records(name, map(self.datum, images, labels))

    def lmdb_records(self, name: str, records: Iterable[bytes], key: bytes = b"%08d") -> None:
        import lmdb

        self.require(needs.lmdb)
        place = str(self.path(name))
        with (
            lmdb.open(place, map_size=1 << 26, sync=False, lock=False) as database,
            database.begin(write=True) as transaction,
        ):
            for number, record in enumerate(records):
                transaction.put(key % number, record)

    def leveldb(
        self, name: str, images: "Iterable[NDArray[Any] | bytes]", labels: Iterable[int]
    ) -> None:
        """As `lmdb`."""
        self.require(needs.leveldb)
        records = enumerate(map(self.datum, images, labels))
        write_leveldb(self.path(name), ((b"%08d" % number, record) for number, record in records))

    def hdf5(self, name: str, **datasets: "NDArray[Any]") -> None:
        """Writes NAME.h5 as float32, and NAME.txt, the list that HDF5Data takes as its source."""
        import h5py

        self.require(needs.layer("HDF5Data"))
        with h5py.File(self.path(f"{name}.h5"), "w") as file:
            for key, values in datasets.items():
                file.create_dataset(key, data=values, dtype="float32", track_times=False)
        self.write(f"{name}.txt", f"{name}.h5\n")

    def blob_file(self, name: str, values: "NDArray[Any]") -> None:
        """A CxHxW array as a BlobProto, the format of mean files."""
        blob = self.target.schema.message("BlobProto")(num=1, data=values.ravel().tolist())
        blob.channels, blob.height, blob.width = values.shape
        self.write(name, blob.SerializeToString())

    def model(self, name: str, **layers: "Sequence[NDArray[Any]]") -> None:
        """A caffemodel with the given arrays, weights first, for each layer."""
        net = self.target.schema.message("NetParameter")()
        for layer_name, arrays in layers.items():
            blobs = net.layer.add(name=layer_name).blobs
            for values in arrays:
                blobs.add(data=values.ravel().tolist()).shape.dim.extend(values.shape)
        self.write(name, net.SerializeToString())

    def array(self, name: str, values: "NDArray[Any]") -> None:
        """A .npy file, for a script to load."""
        import numpy as np

        np.save(self.path(name), values)

    def png(self, image: "NDArray[Any]") -> bytes:
        """A CxHxW array of bytes as an encoded picture."""
        import cv2

        return bytes(cv2.imencode(".png", image.transpose(1, 2, 0))[1].tobytes())
