"""Reads the whole of every data set, and reports the records that would stop or spoil the job."""

from collections import defaultdict
from dataclasses import replace

from ....builds.progress import progress
from ....data.dataset import Damaged, Survey, Unreadable
from ....data.opening import dataset_of
from ....finding import Culprit
from ....job.bench import Bench
from ....job.labels import LabelUse, label_uses
from ....job.layout import Layout
from ....job.model import Layer, Plan
from ....job.report import Report
from ....job.tally import Tally
from ....observed.data import Records, UnpaddedKeys, UnusableRecords, Validation
from ....reports.wording import counted, shape_text
from .labels import report_classes, report_range
from .odd_records import Feed, report_odd_records

_RECORDS_WORTH_A_BAR = 2000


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
                surveys[layer] = _scan(report, Feed(bench, plan, net, layer, dataset), own)
        surveys = {layer: survey for layer, survey in surveys.items() if survey.records}
        counts = {layer: survey.records for layer, survey in surveys.items()}
        _compare_counts(report, counts)
        _compare_orders(report, surveys)
        if layout and counts and (number or not plan.trains):
            _check_coverage(bench, report, plan, number, counts)


def _scan(report: Report, feed: Feed, uses: list[LabelUse]) -> Survey:
    plan, net, layer, dataset = feed.plan, feed.net, feed.layer, feed.dataset
    tallies: dict[int, list[Tally]] = defaultdict(list)
    losses_last = sorted(uses, key=lambda use: use.layer.role == "metric")[::-1]
    for use in {(use.top, use.allowed, use.pictures): use for use in losses_last}.values():
        tallies[use.top].append(Tally(use))
    try:
        steps = 100 if dataset.count() >= _RECORDS_WORTH_A_BAR else 0
        with progress(f"Scanning {dataset.source}, per cent", steps) as reach:
            survey = dataset.survey(tallies, lambda share: reach(int(share * steps)))
    except Unreadable as error:
        report.leave_out(f"The records of {dataset.source}: {error}.")
        return Survey()
    except Damaged as error:
        cause = f"{dataset.source} cannot be read to its end: {error}."
        seen = UnusableRecords(layer.param, "damaged")
        report.add(seen, layer.culprit(dataset.field), cause, "Copy or make it again.")
        return Survey()
    report.note(f"Scanned {dataset.source}: {_summary(survey)}.")
    source = Culprit(file=dataset.source)
    first = next((replace(source, record=group.name) for group in survey.shapes.values()), None)
    whole = Records(layer.param, dataset.source, survey.records, survey.shapes.keys(), first)
    report.consider(whole, layer.culprit(dataset.field))
    report_odd_records(report, feed, survey)

    trains = plan.trains and net is plan.nets[0]
    # A recurrent net's data is in order on purpose.
    ordered = dataset.shuffled or any(each.record.recurrent for each in net.layers)
    update = (layer.batch_size or 1) * plan.iter_size
    for tally in (tally for own in tallies.values() for tally in own):
        if report_range(report, tally, source):
            assert tally.first_offence
            report.offenders.setdefault(dataset.source, []).append(tally.first_offence[0])
        elif trains and not survey.defects:
            report_classes(report, tally, source, update, ordered)
    return survey


def _summary(survey: Survey) -> str:
    records = counted(survey.records, "record")
    if len(survey.shapes) > 1:
        sides = list(zip(*survey.shapes, strict=False))
        return f"{records}, from {shape_text(map(min, sides))} to {shape_text(map(max, sides))}"
    return "".join([records, *(f" of {shape_text(shape)}" for shape in survey.shapes)])


def _compare_counts(report: Report, counts: dict[Layer, int]) -> None:
    """Images in one database and their labels in another pair up by position alone."""
    halves = [layer for layer in counts if len(layer.param.top) == 1]
    for other in halves[1:]:
        first = halves[0]
        if counts[other] != counts[first] and other.batch_size == first.batch_size:
            report.add(
                UnusableRecords(other.param, "unpaired"),
                other.culprit(),
                f"It reads {counted(counts[other], 'record')} and {first.culprit()} reads "
                f"{counts[first]:,}, so from the second epoch on they no longer pair up.",
                "Write both from the same list, in the same order.",
                inferred=True,
            )


def _compare_orders(report: Report, surveys: dict[Layer, Survey]) -> None:
    halves = [layer for layer in surveys if len(layer.param.top) == 1]
    in_order = [layer for layer in halves if not surveys[layer].unpadded_keys]
    for layer in (layer for layer, survey in surveys.items() if survey.unpadded_keys):
        beside = in_order[0].culprit() if layer in halves and in_order else None
        report.consider(UnpaddedKeys(beside), layer.culprit("data_param.source"))


def _check_coverage(
    bench: Bench, report: Report, plan: Plan, number: int, counts: dict[Layer, int]
) -> None:
    layer, count = next(iter(counts.items()))
    batches = plan.solver.test_iter[number - 1] if plan.trains else bench.request.test_batches
    culprit = plan.solver_culprit("test_iter") if plan.trains else Culprit(flag="--iterations")
    report.consider(Validation(batches, layer.batch_size or 1, count, layer.culprit()), culprit)
