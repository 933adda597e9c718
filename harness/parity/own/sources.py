"""Checks a fork's own data layer, on a tiny data set in each form that such layers read."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from ...catalogue.experiment.job import Job
from ...catalogue.experiment.signals import Skipped, WrongResult
from ...catalogue.experiment.trial import scratch_job
from ...layers import messages, named
from ...targets.running.command import BARE_STACK
from ...targets.running.run import Run
from ...targets.schema import is_repeated
from ..comparison import expect_as_on_cpu, record_all
from ..observation import NO_SCREEN, SEEDING
from .settings import Setting, settings_of

_RECORDS, _BATCH = 12, 2
_CORNERS = {"xmin": 0.1, "ymin": 0.1, "xmax": 0.6, "ymax": 0.6}  # and up to 0.3 more
_FRAMES = "%d.png"  # as a video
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
    empty = None
    for layer, record in _candidates(job, kind) if kind in job.target.layer_types else ():
        with scratch_job(job.target, "cpu") as trial:
            run = _read(trial, layer, record, "cpu")
        if run.ok and run.values:
            if np.any(run["output top0, batch 0"]):
                return _check(job, kind, layer, record, run)
            empty = empty or (layer, record, run)  # so it is, from another kind of record
        ending = run.ending
        if run.timed_out:
            break
    if empty:
        return _check(job, kind, *empty)
    raise Skipped(
        f"no data was found that the data layer {kind} reads ({ending}). "
        "Write a case that feeds it (see docs/writing-cases.md)"
    )


def _check(job: Job, kind: str, layer: Any, record: Any, first: Run) -> None:
    run = _read(job, layer, record, job.device)
    if not run.ok:
        raise WrongResult(f"it died while reading: {run.ending}")
    job.cover(kind, "forward")
    seen, on_cpu = ({n: np.array(v) for n, v in each.values.items()} for each in (run, first))
    job.expect(seen["output top0, batch 0"].any(), "its first batch is all zeros")
    if job.device == "cpu" and run.values != first.values:
        job.note(f"{kind}: it is random, so its numbers are not compared")
        return
    with scratch_job(job.target, "cpu") as trial:
        if job.device == "gpu" and _read(trial, layer, record, "cpu").values != first.values:
            return
    record_all(job, seen)
    expect_as_on_cpu(job, seen, on_cpu, "the GPU")


def _candidates(job: Job, kind: str) -> Iterator[tuple[Any, Any]]:
    """Each with its database's record, if any, and with a source: else it may open a camera."""
    schema = job.target.schema
    plain = schema.message("LayerParameter")(name="checked", type=kind)
    own = settings_of(plain)
    is_video = any(_choice(each, "VIDEO") is not None for each in own)
    # One that has no `source` of its own may read any other message's, or have another word for it.
    texts = [[each] for each in own if each.is_text]
    others = [each for each in settings_of(plain, messages(plain)) if each.name == "source"]
    readers = [each for each in texts if each[0].name == "source"]
    readers = readers or (texts if is_video else [others, *texts])
    sources = [("labels.txt", None), ("masks.txt", None)]
    sources += [("lmdb", each) for each in schema.records(named(kind).datum)]
    for fields, tops in product(readers, (2, 1, 3)):
        for source, record in [*sources * (not is_video), (_FRAMES, None)]:
            layer = _reading(plain, own, fields, source)
            layer.top[:] = [f"top{number}" for number in range(tops)]
            yield layer, record


def _choice(setting: Setting, word: str) -> int | None:
    enum = not setting.is_list and setting.field.enum_type
    return enum.values_by_name[word].number if enum and word in enum.values_by_name else None


def _reading(layer: Any, own: list[Setting], readers: list[Setting], source: str) -> Any:
    """An enum may have to say which kind of source it is."""
    word = "VIDEO" if source == _FRAMES else source.upper()
    used = {"data_param", *(each.path[0] for each in (*own, *readers))}
    for setting in settings_of(layer, [each for each in messages(layer) if each.name in used]):
        if setting.path in (each.path for each in readers):
            layer = setting.changed(layer, [source] if setting.is_list else source)
        elif setting.name == "batch_size" and not setting.is_list:
            layer = setting.changed(layer, _BATCH)
        elif (choice := _choice(setting, word)) is not None:
            layer = setting.changed(layer, choice)
    for each in messages(layer):
        if not getattr(layer, each.name).IsInitialized():  # it has required fields
            layer.ClearField(each.name)
    return layer


def _read(job: Job, layer: Any, record: Any, device: str) -> Run:
    pictures = np.random.RandomState(0).randint(1, 256, (_RECORDS, 3, 6, 8)).astype("uint8")
    for number, picture in enumerate(pictures):
        job.write(f"{number}.png", job.png(picture))
        job.write(f"mask{number}.png", job.png(picture[:1] % 3))
    job.write("labels.txt", "".join(f"{n}.png {n % 3}\n" for n in range(_RECORDS)))
    job.write("masks.txt", "".join(f"{n}.png mask{n}.png\n" for n in range(_RECORDS)))
    if record:
        job.lmdb_records("lmdb", (_record(job, record, *each) for each in enumerate(pictures)))
    job.write("net.prototxt", str(job.target.schema.message("NetParameter")(layer=[layer])))
    job.copy(SEEDING)
    timeout = min(_SECONDS, job.target.runner.timeout) if device == "cpu" else None
    env = BARE_STACK | NO_SCREEN
    return job.python(_SCRIPT, device=device, env=env, timeout=timeout, may_fail=True)


def _record(job: Job, record_type: Any, number: int, picture: Any) -> bytes:
    datum = job.datum(job.png(picture), number % 3)
    if record_type.DESCRIPTOR.name == "Datum":
        return datum
    record = record_type()
    _annotate(record, datum, np.random.RandomState(number))
    return bytes(record.SerializeToString())


def _annotate(message: Any, datum: bytes, random: Any, depth: int = 0) -> None:
    """Fills a fork's own record with an image, labels, and boxes inside it."""
    for field in message.DESCRIPTOR.fields:
        name, repeated = field.name.replace("_", ""), is_repeated(field)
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
        elif type(field.default_value) is int and not field.has_default_value:
            setattr(message, field.name, int(random.randint(1, 3)))
        elif type(field.default_value) is float and name in _CORNERS:
            setattr(message, field.name, _CORNERS[name] + random.uniform(0, 0.3))
