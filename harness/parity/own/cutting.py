"""Cuts a layer out of a real net, with its settings and the inputs that it gets there."""

import copy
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
from .configuration import Bottom, Configuration, bare
from .library import Occurrence
from .settings import keep_inside, settings_of
from .signatures import made_for

# The kinds that target_side/seeding.py tells by an input's name.
_NAMED_KIND = re.compile(
    "label|flag|zero_one|positive|fraction|rois|priors|boxes|box_table|detections|im_info"
    "|offsets_in_map"
)
_USUAL_SHAPES = {"rois": (7, 5), "im_info": (1, 3)}
_THIN = 8  # channels
_SIDE = 224
_BATCH = 2
_SECONDS = 10.0


def settings_from(use: Occurrence) -> Configuration:
    """The layer as the net sets it, with no inputs yet."""
    settings = bare(use.layer)
    keep_inside(settings)
    return Configuration(
        use.title,
        settings,
        (),
        tops=len(use.layer.top) or 1,
        phase="TEST" if _phases(use.layer) == {1} else "TRAIN",
        folder=use.path.parent,
        excuses=use.directives.excuses,
        in_place=in_place(use.layer),
    )


def cut(target: Target, use: Occurrence) -> Configuration:
    """It has no inputs if the layers below do not run, as without their data or their modules."""
    start = settings_from(use)
    below = _Below(target, use, start.phase)
    names = [below.names.get(blob, blob) for blob in use.layer.bottom]
    given = {
        name: use.directives.values[name] for name in below.inputs & use.directives.values.keys()
    }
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
            timeout=min(_SECONDS, target.runner.timeout),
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
    return replace(start, inputs=tuple(inputs))


def _input(seeded_as: str | None, first: Any, second: Any) -> Bottom:
    """What depends on the weights can be seeded at any size. The rest is kept as it was made."""
    if seeded_as:
        kind = _NAMED_KIND.match(seeded_as)
        return Bottom(kind[0] if kind else "data", first.shape)
    is_table = first.shape[-1:] in ((5,), (7,)) and first.size == first.shape[-1] * max(first.shape)
    if np.array_equal(first, second) or is_table or (first.any() and (first % 1 == 0).all()):
        return Bottom("given", first.shape, first)
    within_one = first.min(initial=1) > 0 and first.max(initial=0) <= 1
    return Bottom("fraction" if within_one else "data", first.shape)


def _phases(layer: Any) -> set[int]:
    """0 is TRAIN and 1 is TEST. Stages are ignored: any layer that makes a blob will do."""
    included = {rule.phase if rule.HasField("phase") else None for rule in layer.include}
    return {0, 1} if not included or None in included else included  # type: ignore[return-value]


class _Below:
    """The layers that make a layer's bottoms, thinned, with inputs in place of the data layers."""

    def __init__(self, target: Target, use: Occurrence, phase: str) -> None:
        self.net = target.schema.message("NetParameter")()
        self.names: dict[str, str] = {}  # of the blobs that became inputs of a kind
        self._use = use
        self._declared = input_shapes(use.net)
        self._phase = ("TRAIN", "TEST").index(phase)
        layers = self._gather()
        for layer in layers:
            for blobs in (layer.bottom, layer.top):
                blobs[:] = [self.names.get(blob, blob) for blob in blobs]
        self.net.layer.extend(layers)

    @property
    def inputs(self) -> set[str]:
        return set(self.net.input)

    def _gather(self) -> list[Any]:
        use, layers = self._use, []
        # Whether a blob's channels reach the layer, so that its maker must keep its real size.
        wanted = dict.fromkeys(use.layer.bottom, True)
        for layer in reversed(use.net.layer[: use.number]):
            tops = [top for top in layer.top if top in wanted]
            if not tops or self._phase not in _phases(layer):
                continue
            sized = any(wanted[top] for top in tops)
            wanted = {blob: keeps for blob, keeps in wanted.items() if blob not in tops}
            if not layer.bottom:
                for top in tops:
                    self._add_input(top, layer)
                continue
            layers.append(copy.deepcopy(layer))
            sets_size = _thin(layers[-1], keep_size=sized)
            for bottom in layer.bottom:
                wanted[bottom] = wanted.get(bottom, False) or (sized and not sets_size)
        for blob in wanted:
            self._add_input(blob, None)
        return layers[::-1]

    def _add_input(self, blob: str, source: Any) -> None:
        is_declared = source is None or named(source.type).role == "input"
        name, shape = blob, self._declared.get(blob) if is_declared else None
        if not shape:
            kind, shape = self._guess(blob, source)
            name = self.names[blob] = f"{kind}_{blob}"
        elif len(shape) == 4 and shape[2] > 32 and not self._use.directives.values:
            shape = (min(shape[0], _BATCH), *shape[1:])
        self.net.input.append(name)
        self.net.input_shape.add(dim=shape)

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
            side = _picture_side(source)
            return "data", (_BATCH, 3, side, side)
        return "label", (_BATCH,)


def _picture_side(source: Any) -> int:
    sides = ("crop_size", "height", "new_height")
    sizes = (each for each in settings_of(source) if each.name in sides and not each.is_list)
    return int(next(filter(None, (each.value(source) for each in sizes)), _SIDE))


def _thin(layer: Any, keep_size: bool) -> bool:
    """Makes a layer cheap, and keeps it off the disk. Returns whether it sets its own channels."""
    name, bottoms, tops = layer.name, list(layer.bottom), list(layer.top)
    layer.CopyFrom(bare(layer))
    keep_inside(layer)
    layer.MergeFrom(type(layer)(name=name, bottom=bottoms, top=tops))
    sizing = [value for _, value in layer.ListFields() if hasattr(value, "num_output")]
    for settings in sizing:
        settings.num_output = settings.num_output if keep_size else min(settings.num_output, _THIN)
        for field in {"group", "weight_filler"}.intersection(settings.DESCRIPTOR.fields_by_name):
            settings.ClearField(field)
    return bool(sizing)
