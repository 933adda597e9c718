"""Judges the labels that have been tallied."""

from dataclasses import replace

import numpy as np

from ....finding import Culprit
from ....job.report import Report
from ....job.tally import Tally
from ....observed.data import ClassOrder, UnusableRecords, WrongLabel
from ....reports.wording import counted


def report_range(report: Report, tally: Tally, source: Culprit) -> bool:
    """Whether any label is one that the layer cannot take."""
    use = tally.use
    if not tally.first_offence:
        if tally.most >= tally.least:
            span = f"{tally.least:g} to {tally.most:g}"
            what = "Image indices" if use.pictures else "Labels"
            report.note(f"{what} of {source} run from {span}, within {use.allowed}.")
        elif use.in_boxes:
            report.leave_out(f"The classes of the boxes in {source}: none was found.")
        return False
    _, name, label = tally.first_offence
    seen = WrongLabel(use.layer.param, use.meaning, float(label), use.classes)
    how_many = f"{tally.offending_records:,} of {counted(tally.records, 'record')}"
    if use.pictures:
        cause = (
            f"{use.blob} names image {label:g} of a batch of {use.classes}, so "
            f"{use.layer.culprit()} would read outside {use.layer.param.bottom[0]}. "
            f"{how_many} do so."
        )
    else:
        cause = (
            f"It has the label {label:g}, and {use.layer.culprit()} takes "
            f"{'whole numbers from ' if seen.between_classes else ''}{use.allowed}. "
            f"Labels run from {tally.least:g} to {tally.most:g}, and {how_many} have a wrong one."
        )
    fix = "Raise input_dim, or renumber the indices from 0." if use.meaning == "index" else None
    report.add(seen, replace(source, record=name), cause, fix)
    return True


def report_classes(
    report: Report, tally: Tally, source: Culprit, update: int, shuffled: bool
) -> None:
    """For the whole of a training set. `update` is the number of records in one update."""
    present = np.flatnonzero(tally.per_class)
    if tally.use.meaning != "class" or tally.use.layer.role == "metric":
        return  # one class of boxes, or one image, is usual
    if len(present) <= 1 and tally.records > 1 and len(tally.per_class) > 1:
        every = f"is {present[0]}" if len(present) else "is the one that is ignored"
        report.add(
            UnusableRecords(tally.use.layer.param, "one class"),
            source,
            f"Every label {every}, so {tally.use.layer.culprit()} has nothing to tell apart.",
            "Check how the labels were written.",
        )
    if shuffled or not tally.one_per_record or len(present) < 2 or tally.records <= update:
        return
    shares = tally.per_class / tally.per_class.sum()
    by_chance = (tally.records - 1) * (1 - float(np.square(shares).sum()))
    order = ClassOrder(tally.records, tally.changes, by_chance, update)
    report.consider(order, replace(source, record="the order of its records"))
