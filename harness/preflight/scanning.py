"""Reads the whole of every data set, and reports the records that would stop or spoil the job."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from ..builds.progress import progress
from .bench import Bench
from .datasets.dataset import Advance, Damaged, Dataset, Survey, Unreadable
from .datasets.opening import dataset_of
from .labels import LabelUse, Tally, label_uses, report_classes, report_range
from .layout import Layout
from .model import Layer, Net, Plan
from .odd_records import report_odd_records
from .report import Report
from .wording import counted, shape_text

_RECORDS_WORTH_A_BAR = 2000
ITERATIONS_OF_CAFFE_TEST = 50
_RECURRENT = ("LSTM", "RNN")  # their data is in order on purpose


def scan_data(
    bench: Bench, report: Report, plan: Plan, layout: Layout | None, only: Layer | None = None
) -> None:
    """Without a layout, the labels are not judged."""
    for number, net in enumerate(plan.nets):
        uses = list(label_uses(layout.nets[number])) if layout else []
        surveys = {}
        for index, layer in enumerate(net.layers):
            dataset = dataset_of(layer.param, bench.request.folder, bench.target.schema)
            if dataset and only in (None, layer):
                own = [u for u in uses if u.writer == index and dataset.gives_as_stored(u.top)]
                own = [use for use in own if dataset.has_boxes or not use.in_boxes]
                surveys[layer] = _scan(bench, report, plan, net, layer, dataset, own)
        surveys = {layer: survey for layer, survey in surveys.items() if survey.records}
        counts = {layer: survey.records for layer, survey in surveys.items()}
        _compare_counts(report, counts)
        _compare_orders(report, surveys)
        if layout and counts and (number or not plan.trains):
            _check_coverage(bench, report, plan, number, counts)


def _scan(
    bench: Bench,
    report: Report,
    plan: Plan,
    net: Net,
    layer: Layer,
    dataset: Dataset,
    uses: list[LabelUse],
) -> Survey:
    tallies: dict[int, list[Tally]] = defaultdict(list)
    for use in {
        (use.top, use.allowed, use.pictures): use for use in reversed(_losses_first(uses))
    }.values():
        tallies[use.top].append(Tally(use))
    try:
        with _progress(dataset) as advance:
            survey = dataset.survey(tallies, advance)
    except Unreadable as error:
        report.note(f"{dataset.source} was not scanned: {error}.")
        return Survey()
    except Damaged as error:
        cause = f"{dataset.source} cannot be read to its end: {error}."
        report.add(None, layer.culprit(dataset.field), cause, "Copy or make it again.")
        return Survey()
    report.note(f"Scanned {dataset.source}: {_summary(survey)}.")
    if layer.type == "Data" and not survey.records:  # Caffe's own error depends on the heap
        fix = "Convert the data again, and check that its pictures were found."
        report.add("lmdb-empty", layer.culprit(dataset.field), f"{dataset.source} is empty.", fix)
    report_odd_records(bench, report, plan, net, layer, dataset, survey)

    trains = plan.trains and net is plan.nets[0]
    ordered = dataset.shuffled or any(each.type in _RECURRENT for each in net.layers)
    update = (layer.batch_size or 1) * plan.iter_size
    for tally in (tally for own in tallies.values() for tally in own):
        if report_range(report, tally, dataset.source):
            assert tally.first_offence
            report.offenders.setdefault(dataset.source, []).append(tally.first_offence[0])
        elif trains and not survey.defects:
            report_classes(report, tally, dataset.source, update, ordered)
    return survey


def _losses_first(uses: list[LabelUse]) -> list[LabelUse]:
    return sorted(uses, key=lambda use: use.layer.type == "Accuracy")


def _summary(survey: Survey) -> str:
    records = counted(survey.records, "record")
    if len(survey.shapes) > 1:
        sides = list(zip(*survey.shapes, strict=False))
        return f"{records}, from {shape_text(map(min, sides))} to {shape_text(map(max, sides))}"
    return "".join([records, *(f" of {shape_text(shape)}" for shape in survey.shapes)])


def _compare_counts(report: Report, counts: dict[Layer, int]) -> None:
    """Pictures in one database and their labels in another pair up by position alone."""
    halves = [layer for layer in counts if len(layer.param.top) == 1]
    for other in halves[1:]:
        first = halves[0]
        if counts[other] != counts[first] and other.batch_size == first.batch_size:
            report.add(
                None,
                other.culprit(),
                f"It reads {counted(counts[other], 'record')} and {first.culprit()} reads "
                f"{counts[first]:,}, so from the second epoch on they no longer pair up.",
                "Write both from the same list, in the same order.",
                inferred=True,
            )


def _compare_orders(report: Report, surveys: dict[Layer, Survey]) -> None:
    """Keys in text order do harm only beside something that is in the order of writing."""
    halves = [layer for layer in surveys if len(layer.param.top) == 1]
    in_order = [layer for layer in halves if not surveys[layer].unpadded_keys]
    for layer in (layer for layer, survey in surveys.items() if survey.unpadded_keys):
        paired = layer in halves and bool(in_order)
        harm = f"the records of {in_order[0].culprit()}" if paired else "a list kept elsewhere"
        report.add(
            "lmdb-keys-not-padded",
            layer.culprit("data_param.source"),
            "Its keys are numbers without leading zeros, so Caffe reads 10 before 2, and they do "
            f"not line up with {harm}.",
            'Pad the keys to one length, as "%08d" does.',
            inferred=True,
            advice=not paired,
        )


def _check_coverage(
    bench: Bench, report: Report, plan: Plan, number: int, counts: dict[Layer, int]
) -> None:
    """Advice only: validating on part of a large set is often meant."""
    layer, count = next(iter(counts.items()))
    batch = layer.batch_size or 1
    batches = bench.request.iterations or ITERATIONS_OF_CAFFE_TEST
    batches = plan.solver.test_iter[number - 1] if plan.trains else batches
    if batches * batch < count:
        report.add(
            "test-iter-misses-samples",
            plan.solver_culprit("test_iter") if plan.trains else "--iterations",
            f"A test reads {batches:,} x {batch} of the {count:,} records of {layer.culprit()}.",
            f"To read them all, take {-(-count // batch):,} batches.",
            advice=True,
        )


@contextmanager
def _progress(dataset: Dataset) -> Iterator[Advance]:
    steps = 100 if dataset.count() >= _RECORDS_WORTH_A_BAR else 0
    done = 0
    with progress(f"Scanning {dataset.source}, per cent", steps) as step:

        def advance(share: float) -> None:
            nonlocal done
            while done < int(share * steps):
                done += 1
                step()

        yield advance
