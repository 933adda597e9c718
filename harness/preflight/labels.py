"""What each layer that takes labels can accept, and a running tally of those that it is given."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .layout import NetLayout
from .model import Layer, Net, fields
from .report import Report
from .wording import counted

# Type: (its bottom of labels, the message that has its axis, the one that has its ignore_label).
_CLASS_READERS = {
    "SoftmaxWithLoss": (1, "softmax_param", "loss_param"),
    "InfogainLoss": (1, "infogain_loss_param", "loss_param"),
    "Accuracy": (1, "accuracy_param", "accuracy_param"),
    "MultinomialLogisticLoss": (1, None, None),
    "HingeLoss": (1, None, None),
}
_KEEPING_VALUES = ("Split", "Flatten", "Reshape")
_LEAST_CHANGES_BY_CHANCE = 8  # with fewer, an order says nothing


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


class Tally:
    """Takes the labels in pieces, and keeps nothing that grows with the data."""

    def __init__(self, use: LabelUse) -> None:
        self.use = use
        self.records = 0
        self.least, self.most = math.inf, -math.inf
        self.offending_records = 0
        self.first_offence: tuple[int, str, float] | None = None  # record number, name, label
        self.per_class = np.zeros(use.classes or 0, np.int64)
        self.one_per_record = True
        self.changes = 0  # of class, from one record to the next
        self._last: Any = None

    def add_batch(self, labels: NDArray[Any], name_of: Callable[[int], str], pictures: int) -> None:
        """A Python data layer may give more pictures than it declared at set-up."""
        if self.use.pictures and not self.first_offence:
            self.use = replace(self.use, classes=pictures)
        self.add(labels, name_of)

    def add(self, labels: NDArray[Any], name_of: Callable[[int], str]) -> None:
        """A row of labels for each record. `name_of` takes the row's number."""
        if not labels.size:
            self.records += len(labels)
            return
        labels = labels.reshape(len(labels), -1)
        labels = labels[:, :1] if self.use.pictures else labels
        classes = self.use.classes
        counts = labels != self.use.ignored
        if classes is None:
            fine = (labels >= 0) & (labels <= 1)
        else:
            fine = (labels >= 0) & (labels < classes) & (labels != self.use.background)
            if labels.dtype.kind == "f":
                fine &= labels == np.floor(labels)
            if not self.use.pictures:
                self.per_class += np.bincount(labels[fine & counts].astype(int), minlength=classes)
        if counts.any():
            self.least = min(self.least, float(labels[counts].min()))
            self.most = max(self.most, float(labels[counts].max()))
        wrong = counts & ~fine
        rows = np.flatnonzero(wrong.any(axis=1))
        self.offending_records += len(rows)
        if len(rows) and not self.first_offence:
            row = int(rows[0])
            self.first_offence = self.records + row, name_of(row), labels[row][wrong[row]][0]
        self.records += len(labels)
        self.one_per_record &= labels.shape[1] == 1
        if self.one_per_record:
            self.changes += int(np.count_nonzero(labels[1:] != labels[:-1]))
            self.changes += self._last is not None and bool(self._last != labels[0, 0])
            self._last = labels[-1, 0]


def report_range(report: Report, tally: Tally, source: str) -> bool:
    """Whether any label is one that the layer cannot take."""
    use = tally.use
    if not tally.first_offence:
        if tally.most >= tally.least:
            seen = f"{tally.least:g} to {tally.most:g}"
            what = "Picture numbers" if use.pictures else "Labels"
            report.note(f"{what} of {source} run from {seen}, within {use.allowed}.")
        return False
    _, name, label = tally.first_offence
    inside = use.classes is not None and 0 <= label < use.classes
    fault: str | None
    if use.pictures:
        _report_picture_number(report, tally, f"{source}, {name}", label)
        return True
    if use.in_boxes:
        inside, fault = False, "label-out-of-range"
        fix = "Give each box the label of a class, and count the background in num_classes."
    elif use.classes is None:
        fault, fix = "sigmoid-targets-not-probabilities", "Scale the targets to between 0 and 1."
    elif inside:
        fault, fix = (
            "label-mask-scaled",
            "Store whole class numbers, and do not scale or resize them.",
        )
    elif use.layer.type == "Embed":
        fault, fix = None, "Raise input_dim, or renumber the indices from 0."
    else:
        fault = "label-out-of-range"
        fix = f"Map the labels to 0..{use.classes - 1}, raise num_output, or set ignore_label."
    report.add(
        fault,
        f"{source}, {name}",
        f"It has the label {label:g}, and {use.layer.culprit()} takes "
        f"{'whole numbers from ' if inside else ''}{use.allowed}. "
        f"Labels run from {tally.least:g} to {tally.most:g}, and "
        f"{tally.offending_records:,} of {counted(tally.records, 'record')} have a wrong one.",
        fix,
    )
    return True


def _report_picture_number(report: Report, tally: Tally, culprit: str, number: float) -> None:
    use = tally.use
    report.add(
        "batch-index-out-of-range",
        culprit,
        f"{use.blob} names picture {number:g} of a batch of {use.classes}, so "
        f"{use.layer.culprit()} would read outside {use.layer.param.bottom[0]}. "
        f"{tally.offending_records:,} of {counted(tally.records, 'record')} do so.",
        "Give the picture's place in its batch, counted from 0, and not its number in the data.",
    )


def report_classes(report: Report, tally: Tally, source: str, update: int, shuffled: bool) -> None:
    """For the whole of a training set. `update` is the number of records in one update."""
    present = np.flatnonzero(tally.per_class)
    if tally.use.classes is None or tally.use.layer.type in ("Embed", "Accuracy"):
        return
    if tally.use.pictures or tally.use.in_boxes:  # one class, or one picture, is usual
        return
    if len(present) <= 1 and tally.records > 1 and tally.use.classes > 1:
        every = f"is {present[0]}" if len(present) else "is the one that is ignored"
        report.add(
            None,
            source,
            f"Every label {every}, so {tally.use.layer.culprit()} has nothing to tell apart.",
            "Check how the labels were written.",
        )
    if shuffled or not tally.one_per_record or len(present) < 2 or tally.records <= update:
        return
    shares = tally.per_class / tally.per_class.sum()
    by_chance = (tally.records - 1) * (1 - float(np.square(shares).sum()))
    stretch = tally.records / (tally.changes + 1)
    if by_chance >= _LEAST_CHANGES_BY_CHANCE and tally.changes <= by_chance / 4:
        report.add(
            "lmdb-sorted-by-class",
            f"{source}, the order of its records",
            f"The class changes {counted(tally.changes, 'time')} in {tally.records:,} records, "
            f"where a shuffled order has about {by_chance:,.0f} changes. An update of {update} "
            f"sees few classes, as one class lasts for {stretch:,.0f} records.",
            "Shuffle the records when writing them (convert_imageset --shuffle), or set "
            "shuffle: true in a layer that has it.",
            advice=stretch < update / 2,
        )
