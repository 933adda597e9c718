"""Cuts a layer out of a real net, with its settings and the inputs that it gets there."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from ...catalogue.experiment.trial import scratch_job
from ...layers import named, record_of
from ...layers.record import Shape
from ...observed.scene import in_place
from ...targets.running.command import BARE_STACK
from ...targets.running.supervisor import TARGET_SIDE
from ...targets.target import Target
from ..observation import NO_SCREEN, SEEDING, python_path
from ..shapes import input_shapes
from .configuration import Bottom, Configuration, bare, is_table
from .feeding import picture_side, read_as_in
from .library import Occurrence, phases
from .settings import keep_inside, settings_of
from .signatures import made_for

# The kinds that target_side/seeding.py tells by an input's name.
_NAMED_KIND = re.compile(
    "label|flag|zero_one|positive|fraction|rois|priors|boxes|box_table|detections|im_info"
    "|offsets_in_map"
)
_USUAL_SHAPES = {"rois": (7, 5), "im_info": (1, 3)}
_THIN = 8  # channels
_LOW_THRESHOLD = 0.1
_BATCH = 2


def settings_from(use: Occurrence) -> Configuration:
    """The layer as the net sets it, with no inputs yet."""
    return Configuration(
        use.title,
        _tamed(use.layer, keep_thresholds=bool(use.directives.values)),
        (),
        tops=len(use.layer.top) or 1,
        phase=use.phase,
        folder=use.path.parent,
        excuses=use.directives.excuses,
        in_place=in_place(use.layer),
        is_loss=any(use.layer.loss_weight),
        trained=tuple(
            n for n, x in enumerate(use.layer.param) if x.HasField("lr_mult") and x.lr_mult
        ),
    )


def _tamed(layer: Any, keep_thresholds: bool = False) -> Any:
    """Off the disk. Random scores would all pass a low threshold, and make countless boxes."""
    settings = bare(layer)
    keep_inside(settings)
    for each in () if keep_thresholds else settings_of(settings):
        if each.is_threshold and 0 < each.value(settings) < _LOW_THRESHOLD:
            settings = each.changed(settings, 0.6)
    return settings


def cut(target: Target, use: Occurrence, side: int | None) -> Configuration:
    """With images of at most that `side`, so that Caffe itself makes all the inputs smaller.

    It has no inputs if the layers below do not run, as without their data or their modules.
    """
    start = settings_from(use)
    below = _Below(target, use, None if use.directives.values else side)
    names, given = [below.names.get(blob, blob) for blob in use.layer.bottom], below.given
    varied = [name for name in below.net.input if not _NAMED_KIND.match(name)]
    with scratch_job(target, "cpu") as job:
        job.write("below.prototxt", str(below.net).encode())
        job.copy(SEEDING)
        job.copy(TARGET_SIDE / "below.py")
        np.savez(job.path("given.npz"), **given)
        arguments = ("below.prototxt", start.phase, names, varied)
        run = job.python(
            f"import below\nbelow.run_below{arguments!a}",
            env=BARE_STACK | NO_SCREEN,
            python_path=python_path(below.net, start.folder),
            may_fail=True,
        )
        if not run.ok:
            return start
        saved = (dict(np.load(job.path(f"{salt}.npz"))) for salt in ("first", "second"))
        first, second = ([each[f"arr_{n}"] for n in range(len(names))] for each in saved)
    made = {top for layer in below.net.layer for top in layer.top}
    inputs = (
        _input(name if name not in made and name not in given else None, *values)
        for name, *values in zip(names, first, second, strict=True)
    )
    origins = zip(inputs, below.origins(), strict=True)
    return replace(start, inputs=tuple(replace(each, origin=origin) for each, origin in origins))


def _input(seeded_as: str | None, first: Any, second: Any) -> Bottom:
    """What depends on the weights can be seeded at any size. The rest is kept as it was made."""
    if seeded_as:
        kind = _NAMED_KIND.match(seeded_as)
        return Bottom(kind[0] if kind else "data", first.shape)
    if np.array_equal(first, second) or is_table(first) or (first.any() and not (first % 1).any()):
        return Bottom("given", first.shape, first)
    within_one = first.min(initial=1) > 0 and first.max(initial=0) <= 1
    return Bottom("fraction" if within_one else "data", first.shape)


class _Below:
    """The layers that make a layer's bottoms, thinned, with inputs in place of the data layers."""

    def __init__(self, target: Target, use: Occurrence, side: int | None) -> None:
        self.net = target.schema.message("NetParameter")()
        self.names: dict[str, str] = {}  # of the blobs that became inputs of a kind
        self.given: dict[str, Any] = {}  # the values of inputs that are not seeded
        self._target, self._use, self._side = target, use, side
        self._declared = input_shapes(use.net)
        # A test net may name its phase only in its data layer.
        sources = [phases(layer) for layer in use.net.layer if not layer.bottom]
        self._phase = int(use.phase == "TEST" or {*map(min, sources)} == {1})
        self._layers = self._gather()
        self.net.layer.extend(self._layers)
        for layer in self.net.layer:
            for blobs in (layer.bottom, layer.top):
                blobs[:] = [self.names.get(blob, blob) for blob in blobs]

    def origins(self) -> list[Any]:
        """Of the layer's bottoms. A net of no more than this layer tells only of labels."""
        learned: set[str] = set()
        for layer in self._layers:
            if _sizing(layer) or learned.intersection(layer.bottom):
                learned.update(layer.top)
        layer = self._use.layer
        downs = getattr(layer, "propagate_down", None) or [True] * len(layer.bottom)
        stopped = {blob for blob, down in zip(layer.bottom, downs, strict=False) if not down}
        fed = self.given.keys() - self._use.directives.values.keys()
        is_whole_net = any(_sizing(each) for each in self._use.net.layer if each != layer)
        data = stopped | fed | (set(layer.bottom) - learned if is_whole_net else set())
        return ["data" if b in data else "learned" if b in learned else None for b in layer.bottom]

    def _gather(self) -> list[Any]:
        use, layers = self._use, []
        # Whether a blob's channels reach the layer, so that its maker must keep its real size.
        wanted = dict.fromkeys(use.layer.bottom, True)
        for number, layer in reversed(list(enumerate(use.net.layer[: use.number]))):
            tops = [top for top in layer.top if top in wanted]
            if not tops or self._phase not in phases(layer):
                continue
            sized = any(wanted[top] for top in tops)
            wanted = {blob: keeps for blob, keeps in wanted.items() if blob not in tops}
            if not layer.bottom:
                for top in tops:
                    self._add_input(top, replace(use, number=number))
                continue
            layers.append(_thinned(layer, keep_size=sized))
            for bottom in layer.bottom:
                wanted[bottom] = wanted.get(bottom, False) or (sized and not _sizing(layer))
        for blob in wanted:
            self._add_input(blob, None)
        return layers[::-1]

    def _add_input(self, blob: str, source: Occurrence | None) -> None:
        is_declared = source is None or named(source.layer.type).role == "input"
        name, shape = blob, self._declared.get(blob) if is_declared else None
        values = self._use.directives.values
        if shape and blob in values:
            self.given[blob] = values[blob]
        elif shape and len(shape) == 4 and shape[2] > 32 and not values:
            sides = (min(each, self._side or each) for each in shape[2:])
            shape = (min(shape[0], _BATCH), shape[1], *sides)
        elif source and not shape and (tops := self._read(source)):
            shape = tops[blob].shape
            if blob != source.layer.top[0]:  # images are seeded
                self.given[blob] = tops[blob]
        elif not shape:
            kind, shape = self._guess(blob, source and source.layer)
            name = self.names[blob] = f"{kind}_{blob}"
        self.net.input.append(name)
        self.net.input_shape.add(dim=shape)

    def _read(self, source: Occurrence) -> dict[str, Any]:
        """The first batch of a fork's own data layer: only it knows the form of its labels."""
        record = named(source.layer.type)
        if record.role != "unknown" and not record.fork:
            return {}
        batches = read_as_in(self._target, source, self._side).batches
        return dict(zip(source.layer.top, batches[0], strict=True)) if batches else {}

    def _guess(self, blob: str, source: Any) -> tuple[str, Shape]:
        """What a data layer would give."""
        if blob in _USUAL_SHAPES:
            return blob, _USUAL_SHAPES[blob]
        for layer in (layer for layer in self._use.net.layer if blob in layer.bottom):
            record, place = record_of(layer), list(layer.bottom).index(blob)
            for inputs in (each for each in made_for(record) if len(each) == len(layer.bottom)):
                if inputs[place].kind in ("rois", "boxes", "box_table"):
                    return inputs[place].kind, inputs[place].shape
            if record.labels and record.labels[0] == place:
                return "label", (_BATCH,)
        if source and source.top[0] == blob != "label":
            side = min(picture_side(source), self._side or picture_side(source))
            return "data", (_BATCH, 3, side, side)
        return "label", (_BATCH,)


def _sizing(layer: Any) -> list[Any]:
    """The messages by which a layer with weights sets its own channels."""
    return [value for _, value in layer.ListFields() if hasattr(value, "num_output")]


def _thinned(layer: Any, keep_size: bool) -> Any:
    thin = bare(layer) if named(layer.type).is_defined else _tamed(layer)
    thin.MergeFrom(type(layer)(name=layer.name, bottom=layer.bottom, top=layer.top))
    for settings in _sizing(thin):
        settings.num_output = settings.num_output if keep_size else min(settings.num_output, _THIN)
        for field in {"group", "weight_filler"}.intersection(settings.DESCRIPTOR.fields_by_name):
            settings.ClearField(field)
    return thin
