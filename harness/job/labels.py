"""What each layer that takes labels can accept."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..observed.data import Meaning
from .layout import NetLayout
from .model import Layer, Net, fields

# With one of these switches on, a detector does not read its boxes' classes.
_CLASSLESS = ("map_object_to_agnostic", "class_agnostic", "agnostic")


@dataclass(frozen=True)
class LabelUse:
    layer: Layer
    blob: str
    classes: int | None  # None where they are probabilities
    ignored: int | None
    writer: int | None  # the number of the layer that makes the values
    top: int  # and which of its tops has them
    pictures: str | None = None  # for numbers of images in a batch: the blob that holds those
    in_boxes: bool = False  # they are the classes of boxes, inside a fork's own records
    background: int | None = None  # a class that no box may have

    @property
    def meaning(self) -> Meaning:
        if self.pictures or self.in_boxes:
            return "picture" if self.pictures else "box class"
        if self.classes is None:
            return "probability"
        return "index" if self.layer.record.labels == (0, "index") else "class"

    @property
    def allowed(self) -> str:
        ignored = "" if self.ignored is None else f" (and ignores {self.ignored})"
        ignored += "" if self.background is None else f" ({self.background} is the background)"
        return f"{'0 to 1' if self.classes is None else f'0 to {self.classes - 1}'}{ignored}"


def label_uses(layout: NetLayout) -> Iterator[LabelUse]:
    net = layout.net
    for number, layer in enumerate(net.layers):
        yield from _box_classes(layout, number)
        yield from _picture_numbers(layout, number)
        if not (rule := _rule(layer, layout)):
            continue
        bottom, classes, ignored = rule
        blob = layer.param.bottom[bottom]
        yield LabelUse(layer, blob, classes, ignored, *_origin(net, blob, number))


def _origin(net: Net, blob: str, before: int) -> tuple[int | None, int]:
    writer = net.producer(blob, before)
    while writer is not None and net.layers[writer].record.keeps_values:
        blob = net.layers[writer].param.bottom[0]
        writer = net.producer(blob, writer)
    return writer, 0 if writer is None else list(net.layers[writer].param.top).index(blob)


def _box_classes(layout: NetLayout, number: int) -> Iterator[LabelUse]:
    """A detector's layer says how many classes it has, and takes boxes from a data layer."""
    layer = layout.net.layers[number]
    counting = (owner for _, owner, field in fields(layer.param) if field.name == "num_classes")
    settings = next(counting, None)
    if settings is None or any(getattr(settings, name, 0) for name in _CLASSLESS):
        return
    background = getattr(settings, "background_label_id", None)
    for blob in layer.param.bottom:
        writer, top = _origin(layout.net, blob, number)
        if top == 1:
            use = LabelUse(layer, blob, settings.num_classes, None, writer, top, in_boxes=True)
            yield replace(use, background=background if background != -1 else None)


def _picture_numbers(layout: NetLayout, number: int) -> Iterator[LabelUse]:
    """An ROI starts with the number of its image, and BatchReindex takes only such numbers."""
    net, layer = layout.net, layout.net.layers[number]
    _, meaning = layer.record.labels or (0, None)
    if len(layer.param.bottom) < 2 or not meaning:
        return
    maps, blob = layer.param.bottom[:2]
    takes_rois = meaning == "roi" and math.prod(layout.shapes[blob][1:]) == 5
    writer, top = _origin(net, blob, number)
    if (takes_rois or meaning == "picture") and writer is not None:
        batch = layout.shapes[maps][0]
        fed = (name for name in net.fed_blobs if len(layout.shapes[name]) == 4)
        pictures = next((name for name in fed if layout.shapes[name][0] == batch), maps)
        if net.layers[writer].is_source and pictures in net.fed_blobs:
            yield LabelUse(layer, blob, batch, None, writer, top, pictures=pictures)


def _rule(layer: Layer, layout: NetLayout) -> tuple[int, int | None, int | None] | None:
    bottom, meaning = layer.record.labels or (0, None)
    if meaning == "index":
        return bottom, layer.settings.input_dim, None
    if meaning not in ("class", "probability"):
        return None
    scores, axis = layout.shapes[layer.param.bottom[0]], getattr(layer.settings, "axis", None)
    classes = math.prod(scores[1:]) if axis is None else scores[axis]
    return bottom, classes if meaning == "class" else None, layer.record.ignored_label(layer.param)
