"""What each layer that takes labels can accept."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..observed.data import Meaning
from .layout import NetLayout
from .model import Layer, Net, fields

# Type: (its bottom of labels, the message that has its axis, the one that has its ignore_label).
_CLASS_READERS = {
    "SoftmaxWithLoss": (1, "softmax_param", "loss_param"),
    "InfogainLoss": (1, "infogain_loss_param", "loss_param"),
    "Accuracy": (1, "accuracy_param", "accuracy_param"),
    "MultinomialLogisticLoss": (1, None, None),
    "HingeLoss": (1, None, None),
}
_KEEPING_VALUES = ("Split", "Flatten", "Reshape")


@dataclass(frozen=True)
class LabelUse:
    layer: Layer
    blob: str
    classes: int | None  # None where they are probabilities
    ignored: int | None
    writer: int | None  # the number of the layer that makes the values
    top: int  # and which of its tops has them
    pictures: str | None = None  # for numbers of pictures in a batch: the blob that holds those
    in_boxes: bool = False  # they are the classes of boxes, inside a fork's own records
    background: int | None = None  # a class that no box may have

    @property
    def meaning(self) -> Meaning:
        if self.pictures or self.in_boxes:
            return "picture" if self.pictures else "box class"
        if self.classes is None:
            return "probability"
        return "index" if self.layer.type == "Embed" else "class"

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
    while writer is not None and net.layers[writer].type in _KEEPING_VALUES:
        blob = net.layers[writer].param.bottom[0]
        writer = net.producer(blob, writer)
    return writer, 0 if writer is None else list(net.layers[writer].param.top).index(blob)


def _box_classes(layout: NetLayout, number: int) -> Iterator[LabelUse]:
    """A detector's layer says how many classes it has, and takes boxes from a data layer."""
    layer = layout.net.layers[number]
    counting = (owner for _, owner, field in fields(layer.param) if field.name == "num_classes")
    settings = next(counting, None)
    if settings is None or any("agnostic" in f.name and on for f, on in settings.ListFields()):
        return
    background = getattr(settings, "background_label_id", None)
    for blob in layer.param.bottom:
        writer, top = _origin(layout.net, blob, number)
        if top == 1:
            use = LabelUse(layer, blob, settings.num_classes, None, writer, top, in_boxes=True)
            yield replace(use, background=background if background != -1 else None)


def _picture_numbers(layout: NetLayout, number: int) -> Iterator[LabelUse]:
    """An ROI starts with the number of its picture, and BatchReindex takes only such numbers."""
    net, layer = layout.net, layout.net.layers[number]
    if len(layer.param.bottom) < 2 or layer.type == "Python":
        return
    maps, blob = layer.param.bottom[:2]
    takes_rois = "roi" in layer.type.lower() and math.prod(layout.shapes[blob][1:]) == 5
    writer, top = _origin(net, blob, number)
    if (takes_rois or layer.type == "BatchReindex") and writer is not None:
        batch = layout.shapes[maps][0]
        fed = (name for name in net.fed_blobs if len(layout.shapes[name]) == 4)
        pictures = next((name for name in fed if layout.shapes[name][0] == batch), maps)
        if net.layers[writer].is_source and pictures in net.fed_blobs:
            yield LabelUse(layer, blob, batch, None, writer, top, pictures=pictures)


def _rule(layer: Layer, layout: NetLayout) -> tuple[int, int | None, int | None] | None:
    param = layer.param
    if layer.type == "Embed":
        return 0, param.embed_param.input_dim, None
    if layer.type == "SigmoidCrossEntropyLoss":
        return 1, None, _ignored(param, "loss_param")
    if layer.type not in _CLASS_READERS:
        return None
    bottom, with_axis, with_ignored = _CLASS_READERS[layer.type]
    scores = layout.shapes[param.bottom[0]]
    axis = getattr(getattr(param, with_axis), "axis", None) if with_axis else None
    classes = math.prod(scores[1:]) if axis is None else scores[axis]
    return bottom, classes, _ignored(param, with_ignored)


def _ignored(param: Any, owner: str | None) -> int | None:
    settings = getattr(param, owner or "", None)
    return int(settings.ignore_label) if settings and settings.HasField("ignore_label") else None
