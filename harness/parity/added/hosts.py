"""The small nets and solvers in which an added field is tried."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ...catalogue.experiment.job import Job
from ...layers import named, scaffolding
from .. import coverage
from ..directives import read_directives
from ..layers import subject_of
from ..observation import Subject
from ..shapes import input_shapes
from .additions import LAYER, SOLVER, Change, readers

_MOST_HOSTS = 3  # of one type
_STEPS = dict(base_lr=0.05, lr_policy="fixed", max_iter=8, weight_decay=0.05, random_seed=1)
_STEPS |= dict(gamma=0.5, power=1.5, stepsize=3, stepvalue=[2, 5], snapshot_after_train=False)


@dataclass(frozen=True)
class Host:
    title: str
    net: Any
    place: int = 0  # of the layer that is changed...
    solver: Any = None  # ...unless this is
    subject: Subject | None = None  # how a written check exercises the net
    phase: str = "TRAIN"

    def changed(self, change: Change, group: str) -> tuple[Any, Any]:
        net, solver = copy.deepcopy(self.net), copy.deepcopy(self.solver)
        for addition, value in change.items():
            addition.write(solver if group == SOLVER else net.layer[self.place], value)
        return net, solver


def hosts(job: Job, group: str) -> Iterator[Host]:
    if group in (SOLVER, LAYER):
        yield from islice(_solvers(job), None if group == SOLVER else 1)
        return
    for type in sorted(job.target.layer_types.intersection(readers(job.target)[group]))[::-1]:
        make = _feeds if named(type).reads else _written
        yield from islice(make(job, type), _MOST_HOSTS)


def _solvers(job: Job) -> Iterator[Host]:
    schema = job.target.schema
    layers = scaffolding.regression("data", "target")
    shapes = [{"dim": [4, 3, 2, 2]}, {"dim": [4, 1]}]
    net = schema.message("NetParameter")(input=["data", "target"], input_shape=shapes, layer=layers)
    kinds: list[dict[str, Any]] = [{"momentum": 0.5}]
    if schema.has_field("SolverParameter.type"):
        kinds += [{"type": "Adam", "momentum": 0.5}, {"type": "AdaGrad"}]
    for kind in kinds:
        fields = _STEPS | kind | {"net": "net.prototxt", "solver_mode": job.device.upper()}
        yield Host(kind.get("type", "SGD"), net, 0, schema.message("SolverParameter")(**fields))


def _feeds(job: Job, type: str) -> Iterator[Host]:
    """Caffe transforms a decoded image and a record of bytes in different code."""
    record, labels = named(type), [2, 0, 1]
    images = np.random.RandomState(0).randint(0, 256, (3, 3, 12, 14))
    sources: dict[str, dict[str, Any]] = {}
    if record.reads == "image list" and record.scannable:
        for label, image in zip(labels, images, strict=True):
            job.write(f"{label}.png", job.png(image))
        job.write("images.txt", "".join(f"{label}.png {label}\n" for label in labels))
        sources = {f"{type} ({x})": {"source": "images.txt"} for x in ("TEST", "TRAIN")}
    elif record.reads == "hdf5 list":
        job.hdf5("arrays", data=images, label=labels)
        sources = {type: {"source": "arrays.txt"}}
    elif record.reads == "database" and job.target.has_database("LMDB"):
        job.lmdb("bytes", images.astype("uint8"), labels)
        job.lmdb("encoded", map(job.png, images), labels)
        sources = {f"{type} ({x})": {"source": x, "backend": "LMDB"} for x in ("bytes", "encoded")}
    for title, source in sources.items():
        feed: dict[str, Any] = {"name": "feed", "type": type, "top": ["data", "label"]}
        feed[record.params[0]] = source | {"batch_size": 2}
        # Caffe makes its transformer a generator only for a mirror or a crop.
        is_tested = title.endswith(("(TEST)", "(encoded)"))
        feed |= {"transform_param": {"mirror": True}} if record.prefetches and not is_tested else {}
        net = job.target.schema.message("NetParameter")(layer=[feed])
        yield Host(title, net, phase="TEST" if is_tested else "TRAIN")


def _written(job: Job, type: str) -> Iterator[Host]:
    for path, net in coverage.nets(job.target):
        places = [place for place, layer in enumerate(net.layer) if layer.type == type]
        directives = read_directives(path, path.read_text(), input_shapes(net)) if places else None
        if directives and not directives.values:
            is_plain = "not-derivative" not in directives.excuses
            subject = subject_of(net, directives, path, passes=1) if is_plain else None
            for place in places:
                title = f"{path.stem}, layer {net.layer[place].name}"
                yield Host(title, net, place, subject=subject)
                yield from [Host(f"{title} (TEST)", net, place, phase="TEST")] * (
                    place == places[0]
                )
