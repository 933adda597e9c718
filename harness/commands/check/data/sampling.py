"""Reads some batches from the data layers that cannot be scanned, such as Python ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....data.opening import dataset_of
from ....job.bench import Bench
from ....job.blame import job_death
from ....job.labels import LabelUse, label_uses
from ....job.layout import Layout, NetLayout
from ....job.model import Layer, Plan
from ....job.report import Report
from ....job.tally import Tally
from ....reports.wording import counted
from .labels import report_range

_WITHOUT_DATA = ("input", "memory", "filler")


@dataclass(frozen=True)
class _Sample:
    net: int
    last: int  # the layer up to which the net is run
    sources: list[Layer]
    uses: list[LabelUse]


def sample_data(bench: Bench, report: Report, plan: Plan, layout: Layout) -> None:
    samples = [each for n, net in enumerate(layout.nets) for each in _wanted(bench, n, net)]
    if not samples:
        return
    out, batches = bench.new_folder(), bench.request.batches
    asked = [
        {
            "net": each.net,
            "last": each.last,
            "blobs": [use.blob for use in each.uses],
            "counted": [use.pictures or use.blob for use in each.uses],
        }
        for each in samples
    ]
    run = bench.run_job("feeding.sample", plan, samples=asked, batches=batches, out=out)
    for sample in samples:
        net = plan.nets[sample.net]
        tallies = [Tally(use) for use in sample.uses]
        files = [out / f"{sample.net}-{batch}.npz" for batch in range(batches)]
        files = [file for file in files if file.exists()]
        for batch, file in enumerate(files):
            with np.load(file) as saved:
                for number, tally in enumerate(tallies):
                    labels = np.atleast_1d(saved[f"arr_{number}"])
                    name = f"batch {batch + 1}, sample {{}}".format
                    tally.add_batch(labels, lambda row: name(row + 1), saved["counts"][number])  # noqa: B023
        names = [layer.name for layer in sample.sources] or [use.blob for use in sample.uses]
        read = f"{counted(len(files), 'batch')} of {', '.join(dict.fromkeys(names))} in {net.title}"
        report.note(f"Read {read}. That is a sample, not the whole data set.")
        report.leave_out(f"The data after the first {read}: --batches reads more.")
        databases = (layer.param.data_param for layer in sample.sources)
        if any(each.source and each.backend == each.LEVELDB for each in databases):
            report.note("To scan a LevelDB in full, install the Python package plyvel.")
        for tally in tallies:
            assert tally.use.writer is not None
            report_range(report, tally, net.layers[tally.use.writer].culprit())
    if not run.ok:
        report.keep(job_death(report.catalogue, plan, run, f"while {run.values.get('stage')}"), run)


def _wanted(bench: Bench, number: int, layout: NetLayout) -> Iterator[_Sample]:
    layers = layout.net.layers
    datasets = [
        dataset_of(each.param, bench.request.folder, bench.target.schema) for each in layers
    ]
    sources = [
        index
        for index, layer in enumerate(layers)
        if layer.is_source and not datasets[index] and layer.role not in _WITHOUT_DATA
    ]

    def unscanned(use: LabelUse) -> bool:
        if use.writer is None or layers[use.writer].record.is_given:
            return False
        if use.in_boxes:  # only in a record is it plain which number is the class
            return False
        if layout.learning_blobs(use.writer):  # scores in the labels' place: the trial says so
            return False
        dataset = datasets[use.writer]
        return not (dataset and dataset.gives_as_stored(use.top))

    uses = list(filter(unscanned, label_uses(layout)))
    writers = [layout.net.producer(use.blob, layers.index(use.layer)) or 0 for use in uses]
    if sources or uses:
        yield _Sample(number, max(sources + writers), [layers[n] for n in sources], uses)
