"""A tiny data set, in each form that a fork's data layers read."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...catalogue.experiment.job import Job
from ...targets.schema import is_repeated

DATABASE, LABELS, MASKS, FRAMES = "lmdb", "labels.txt", "masks.txt", "%d.png"
_RECORDS = 12
_ENTRIES = 3  # of each list in a record


@dataclass(frozen=True)
class TinyDataset:
    form: str  # the name by which a layer opens it
    record: Any = None  # the message that a database holds
    shape: tuple[int, int] = (6, 8)
    classes: int = 2  # of objects, counted from 1
    all_levels: bool = False  # whether masks hold many values up to 255, or three classes

    def write(self, job: Job) -> None:
        random, records = np.random.RandomState(0), []
        levels = [*range(40), *[255] * 20] if self.all_levels else range(3)
        for number in range(_RECORDS):
            picture = job.png(random.randint(1, 256, (3, *self.shape), "uint8"))
            patches = random.choice(levels, (1, *self.shape)).repeat(4, 1).repeat(4, 2)
            mask = job.png(patches[:, : self.shape[0], : self.shape[1]].astype("uint8"))
            if self.record:
                records.append(self._record(job, number, picture, mask))
            else:
                job.write(f"{number}.png", picture)
                job.write(f"mask{number}.png", mask)
        if self.record:
            job.lmdb_records(DATABASE, records)
        else:
            job.write(LABELS, "".join(f"{n}.png {n % 3}\n" for n in range(_RECORDS)))
            job.write(MASKS, "".join(f"{n}.png mask{n}.png\n" for n in range(_RECORDS)))

    def _record(self, job: Job, number: int, picture: bytes, mask: bytes) -> bytes:
        datum = job.target.schema.message("Datum").FromString(job.datum(picture, number % 3))
        for field in datum.DESCRIPTOR.fields:
            if field.default_value == b"" and field.name != "data":  # a fork's second image
                setattr(datum, field.name, mask)
        record = datum if isinstance(datum, self.record) else self.record()
        if record is not datum:
            self._annotate(record, datum, np.random.RandomState(number))
        return bytes(record.SerializeToString())

    def _annotate(self, message: Any, datum: Any, random: Any, depth: int = 0) -> None:
        """Fills a fork's own record with an image, labels, and points and boxes of all sizes."""
        width, height = (random.uniform(0.3, 0.95) * random.uniform(0.8, 1.05, 2)) ** 2
        x, y = random.uniform(0.01, 0.99, 2) * (1 - width, 1 - height)
        places = dict(x=x, y=y, xmin=x, ymin=y, xmax=x + width, ymax=y + height)
        places |= dict(w=width, h=height, width=width, height=height)
        for field in message.DESCRIPTOR.fields:
            name, repeated = field.name.replace("_", ""), is_repeated(field)
            if field.message_type and depth < 4:
                held = getattr(message, field.name)
                for inner in [held.add() for _ in range(_ENTRIES)] if repeated else [held]:
                    if field.message_type.name == "Datum":
                        inner.CopyFrom(datum)
                    else:
                        self._annotate(inner, datum, random, depth + 1)
            elif repeated or field.message_type:
                continue
            elif field.enum_type:
                setattr(message, field.name, field.default_value)
            elif type(field.default_value) is int and not field.has_default_value:
                setattr(message, field.name, int(random.randint(self.classes)) + 1)
            elif type(field.default_value) is float and name in places:
                setattr(message, field.name, places[name])


def label_map(message: Any) -> str:
    """A list of the classes, each with its number and a name."""
    for items in (getattr(message, x.name) for x in message.DESCRIPTOR.fields if x.message_type):
        for number in range(_ENTRIES):
            item = items.add()
            for field in item.DESCRIPTOR.fields:
                if type(field.default_value) in (int, str):
                    setattr(item, field.name, type(field.default_value)(number))
    return str(message)
