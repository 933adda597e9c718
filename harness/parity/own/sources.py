"""Checks a fork's own data layer, on a tiny data set in each form that such layers read."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...catalogue.experiment.job import Job
from ...catalogue.experiment.signals import Skipped, WrongResult
from ...catalogue.experiment.trial import scratch_job
from ...targets.running.command import BARE_STACK
from ...targets.running.run import Run
from ..comparison import expect_as_on_cpu, record_all
from ..observation import SEEDING
from .settings import Setting, settings_of

_RECORDS, _BATCH = 12, 2
_SECONDS = 5.0
_SCRIPT = """
    import os
    from seeding import seed_generators
    seed_generators()
    net = caffe.Net("net.prototxt", caffe.TEST)
    for batch in range(2):
        net._forward(0, 0)
        report(**{"output %s, batch %d" % (top, batch): net.blobs[top].data for top in net.outputs})
    os._exit(0)  # its reading thread may be at the end of the data
"""


def check_source(job: Job, kind: str) -> None:
    ending = "it names no file or database that could be made for it"
    for layer in _candidates(job, kind) if not kind.startswith("Python.") else ():
        with scratch_job(job.target, "cpu") as trial:
            run = _read(trial, layer, "cpu")
        if run.ok and run.values:
            _check(job, kind, layer, run)
            return
        ending = run.ending
        if run.timed_out:
            break
    raise Skipped(
        f"no data was found that the data layer {kind} reads ({ending}). "
        "Write a case that feeds it (see docs/writing-cases.md)"
    )


def _check(job: Job, kind: str, layer: Any, first: Run) -> None:
    run = _read(job, layer, job.device)
    if not run.ok:
        raise WrongResult(f"it died while reading: {run.ending}")
    job.cover(kind, "forward")
    seen, on_cpu = ({n: np.array(v) for n, v in each.values.items()} for each in (run, first))
    job.expect(seen["output top0, batch 0"].any(), "its first batch is all zeros")
    if job.device == "cpu" and run.values != first.values:
        job.note(f"{kind}: it is random, so its numbers are not compared")
        return
    with scratch_job(job.target, "cpu") as trial:
        if job.device == "gpu" and _read(trial, layer, "cpu").values != first.values:
            return
    record_all(job, seen)
    expect_as_on_cpu(job, seen, on_cpu, "the GPU")


def _candidates(job: Job, kind: str) -> Iterator[Any]:
    """Each has a source: with none, such a layer may open a camera."""
    plain = job.target.schema.message("LayerParameter")(name="checked", type=kind)
    own = settings_of(plain)
    for setting in (each for each in own if each.name == "batch_size" and not each.is_list):
        plain = setting.changed(plain, _BATCH)
    plain.data_param.batch_size = _BATCH
    readers = [each for each in own if each.is_text and re.search("source|video", each.name)]
    layers = [
        _reading(plain, own, reader, source)
        for reader in readers
        for source in (
            ["%d.png"] if "video" in reader.name else ["labels.txt", "masks.txt", "lmdb"]
        )
    ]
    if not readers:
        plain.data_param.source, plain.data_param.backend = "lmdb", plain.data_param.LMDB
    for tops in (2, 1, 3):
        for layer in layers or [plain]:
            layer.top[:] = [f"top{number}" for number in range(tops)]
            yield layer


def _reading(layer: Any, own: list[Setting], reader: Setting, source: str) -> Any:
    """An enum may have to say which kind of source it is, as in `VIDEO` for `video_file`."""
    layer = reader.changed(layer, [source] if reader.is_list else source)
    for setting in (each for each in own if each.field.enum_type and not each.is_list):
        for value in setting.field.enum_type.values:
            if value.name.lower() in (source, *reader.name.split("_")):
                layer = setting.changed(layer, value.number)
    return layer


def _read(job: Job, layer: Any, device: str) -> Run:
    pictures = np.random.RandomState(0).randint(1, 256, (_RECORDS, 3, 6, 8)).astype("uint8")
    for number, picture in enumerate(pictures):
        job.write(f"{number}.png", job.png(picture))
        job.write(f"mask{number}.png", job.png(picture[:1] % 3))
    job.write("labels.txt", "".join(f"{n}.png {n % 3}\n" for n in range(_RECORDS)))
    job.write("masks.txt", "".join(f"{n}.png mask{n}.png\n" for n in range(_RECORDS)))
    if '"lmdb"' in str(layer):
        job.lmdb_records("lmdb", (_record(job, layer.type, *each) for each in enumerate(pictures)))
    job.write("net.prototxt", str(job.target.schema.message("NetParameter")(layer=[layer])))
    job.copy(SEEDING)
    timeout = min(_SECONDS, job.target.runner.timeout) if device == "cpu" else None
    return job.python(_SCRIPT, device=device, env=BARE_STACK, timeout=timeout, may_fail=True)


def _record(job: Job, layer_type: str, number: int, picture: Any) -> bytes:
    datum = job.datum(job.png(picture), number % 3)
    record_type = job.target.schema.record_type(layer_type)
    if not record_type:
        return datum
    record = record_type()
    _annotate(record, datum, np.random.RandomState(number))
    return bytes(record.SerializeToString())


def _annotate(message: Any, datum: bytes, random: Any, depth: int = 0) -> None:
    """Fills a fork's own record by its fields' names: a picture, labels, and boxes inside it."""
    for field in message.DESCRIPTOR.fields:
        repeated = isinstance(field.default_value, list)
        if field.message_type and depth < 4:
            held = getattr(message, field.name)
            for inner in [held.add(), held.add()] if repeated else [held]:
                if field.message_type.name == "Datum":
                    inner.ParseFromString(datum)
                else:
                    _annotate(inner, datum, random, depth + 1)
        elif repeated or field.message_type:
            continue
        elif field.enum_type:
            setattr(message, field.name, field.default_value)
        elif "label" in field.name and type(field.default_value) is int:
            setattr(message, field.name, int(random.randint(1, 3)))
        elif re.fullmatch("[xy]_?m(in|ax)", field.name) and type(field.default_value) is float:
            setattr(message, field.name, random.uniform(0.1, 0.4) + 0.5 * ("max" in field.name))
