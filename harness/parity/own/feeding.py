"""Gets batches out of a fork's own data layer, with a real net's settings or with none."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from ...catalogue.experiment.job import Job
from ...catalogue.experiment.trial import scratch_job
from ...layers import messages, named
from ...machine.limits import time_scale
from ...targets.running.command import BARE_STACK
from ...targets.running.run import Run
from ...targets.target import Target
from ..observation import NO_SCREEN, SEEDING
from .configuration import bare
from .dataset import DATABASE, FRAMES, LABELS, MASKS, TinyDataset, label_map
from .library import Occurrence
from .settings import Setting, keep_inside, set_fields, settings_of

_BATCH = 2
_USUAL_SIDE = 224
_SIDES = ("crop_size", "crop_h", "crop_w", "height", "width", "new_height", "new_width")
_CLASSES = re.compile(r"num_class(?:es)?")
_SECONDS = 5.0
_SCRIPT = """
    import os
    from seeding import seed_generators
    seed_generators()
    net = caffe.Net("net.prototxt", caffe.{phase})
    for batch in range(2):
        net._forward(0, 0)
        np.savez("batch%d.npz" % batch, **{{top: net.blobs[top].data for top in net.outputs}})
    os._exit(0)  # its reading thread may be at the end of the data
"""


@dataclass(frozen=True)
class FedLayer:
    """A data layer, and all that it is to read."""

    layer: Any
    data: TinyDataset
    phase: str = "TEST"
    files: Mapping[str, bytes] = field(default_factory=dict)  # such as a label map


@dataclass(frozen=True)
class Reading:
    feed: FedLayer
    run: Run
    batches: list[list[Any]]  # each has an array for each top. There are none if it died.

    @property
    def full_tops(self) -> int:
        return sum(top.any() for top in self.batches[0]) if self.batches else -1


def read(job: Job, feed: FedLayer, device: str) -> Reading:
    feed.data.write(job)
    for name, content in feed.files.items():
        job.write(name, content)
    job.write("net.prototxt", str(job.target.schema.message("NetParameter")(layer=[feed.layer])))
    job.copy(SEEDING)
    timeout = min(_SECONDS * time_scale(), job.target.runner.timeout) if device == "cpu" else None
    script, env = _SCRIPT.format(phase=feed.phase), BARE_STACK | NO_SCREEN
    run = job.python(script, device=device, env=env, timeout=timeout, may_fail=True)
    files = [job.path(f"batch{number}.npz") for number in range(2)]
    saved = [dict(np.load(each)) for each in files] if run.ok and files[-1].exists() else []
    return Reading(feed, run, [[batch[top] for top in feed.layer.top] for batch in saved])


def read_aside(target: Target, feed: FedLayer) -> Reading:
    with scratch_job(target, "cpu") as job:
        return read(job, feed, "cpu")


def read_by_schema(target: Target, kind: str) -> Reading:
    plain = target.schema.message("LayerParameter")(type=kind)
    return _best(target, _feeds(target, FedLayer(plain, TinyDataset("")), tops=(2, 1, 3)))


_readings: dict[tuple[Target, str], Reading] = {}


def read_as_in(target: Target, use: Occurrence, side: int | None) -> Reading:
    """With the net's own settings, but for images of at most that `side`."""
    layer, side = bare(use.layer), side or picture_side(use.layer)
    sizes = [each for each in set_fields(layer) if each[1].name in _SIDES]
    for message, size, (value, *_) in sizes:
        setattr(message, size.name, min(value, side))
    # Labels must be among the classes that the net's other layers count.
    counts = (values[0] for _, each, values in set_fields(use.net) if _CLASSES.fullmatch(each.name))
    classes = 2 if min(counts, default=3) > 2 else 1
    data = TinyDataset("", shape=(side + 32, side + 8 * bool(sizes)), classes=classes)
    start = _with_label_maps(target, use, FedLayer(layer, data, use.phase))
    key = target, f"{start}{len(use.layer.top)}"
    if key not in _readings:
        _readings[key] = _best(target, _feeds(target, start, tops=[len(use.layer.top)]))
    return _readings[key]


def picture_side(layer: Any) -> int:
    sides = (values[0] for _, each, values in set_fields(layer) if each.name in _SIDES)
    return int(max(sides, default=0)) or _USUAL_SIDE


def _with_label_maps(target: Target, use: Occurrence, feed: FedLayer) -> FedLayer:
    """The tree's own where it has them, and else made up. Any other file's name is cleared."""
    layer, files = bare(feed.layer), {}
    keep_inside(layer)
    for setting in (each for each in settings_of(layer) if each.is_text and not each.is_list):
        name = setting.value(feed.layer)
        roots = filter(None, (target.source_tree, use.path.parent))
        real = [root / name for root in roots if name.endswith(".prototxt")]
        if real := [path for path in real if path.is_file()]:
            files[setting.name] = real[0].read_bytes()
        elif name and "label_map" in setting.name and target.schema.has_field("LabelMap.item"):
            files[setting.name] = label_map(target.schema.message("LabelMap")()).encode()
        layer = setting.changed(layer, setting.name) if setting.name in files else layer
    return replace(feed, layer=layer, files=files)


def _best(target: Target, feeds: Iterable[FedLayer]) -> Reading:
    """The first that gives images. From another kind of record, a layer may give zeros."""
    tried = []
    for feed in feeds:
        tried.append(reading := read_aside(target, feed))
        if reading.batches and reading.full_tops < len(feed.layer.top):
            other = read_aside(target, replace(feed, data=replace(feed.data, all_levels=True)))
            reading = max(reading, other, key=lambda each: each.full_tops)
        if reading.batches and reading.batches[0][0].any():
            return reading
        if reading.run.timed_out:
            break
    return max(tried, key=lambda each: each.full_tops)


def _feeds(target: Target, start: FedLayer, tops: Sequence[int]) -> Iterator[FedLayer]:
    """Each has a source: else it may open a camera."""
    layer, own = start.layer, settings_of(start.layer)
    is_video = any(_choice(each, "VIDEO") is not None for each in own)
    # One that has no `source` of its own may read any other message's, or have another word for it.
    texts = [[each] for each in own if each.is_text and each.name not in start.files]
    others = [each for each in settings_of(layer, messages(layer)) if each.name == "source"]
    readers = [each for each in texts if each[0].name == "source"]
    readers = readers or (texts if is_video and texts else [others, *texts])
    lists = [(LABELS, None), (MASKS, None)]
    databases = [(DATABASE, each) for each in target.schema.records(named(layer.type).datum)]
    has_backend = any(each.name == "backend" for each in own)
    forms = databases + lists if has_backend else lists + databases
    for fields, count in product(readers, tops):
        for form, record in [*forms * (not is_video), (FRAMES, None)]:
            reading = _reading(layer, own, fields, form)
            reading.name, reading.top[:] = "checked", [f"top{number}" for number in range(count)]
            yield replace(start, layer=reading, data=replace(start.data, form=form, record=record))


def _choice(setting: Setting, word: str) -> int | None:
    enum = not setting.is_list and setting.field.enum_type
    return enum.values_by_name[word].number if enum and word in enum.values_by_name else None


def _reading(layer: Any, own: list[Setting], readers: list[Setting], source: str) -> Any:
    """An enum may have to say which kind of source it is."""
    word = "VIDEO" if source == FRAMES else source.upper()
    used = {"data_param", *(each.path[0] for each in (*own, *readers))}
    for setting in settings_of(layer, [each for each in messages(layer) if each.name in used]):
        if setting.path in (each.path for each in readers):
            layer = setting.changed(layer, [source] if setting.is_list else source)
        elif setting.name == "batch_size" and not setting.is_list:
            is_one = setting.is_set(layer) and setting.value(layer) == 1  # it may have to be
            layer = setting.changed(layer, 1 if is_one else _BATCH)
        elif (choice := _choice(setting, word)) is not None:
            layer = setting.changed(layer, choice)
    for each in messages(layer):
        if not getattr(layer, each.name).IsInitialized():  # it has required fields
            layer.ClearField(each.name)
    return layer
