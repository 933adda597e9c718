"""Estimates the memory that a job needs from Caffe's shapes, and finds a batch that fits."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ....errors import CannotRun
from ....finding import Culprit
from ....job import editing
from ....job.bench import Bench, OverAllowance
from ....job.layout import Layout, NetLayout
from ....job.model import Layer, Net, Plan
from ....job.report import Report, Stopped
from ....machine.limits import available_memory
from ....observed.job import MemoryShortage
from ....reports.wording import counted, listed, size_text
from ....targets.running.run import Run

_FLOAT = 4
_OUT_OF_MEMORY = re.compile(r"out of memory|bad_alloc|host allocation of size|MemoryError")
_TWO_HISTORIES = ("adam", "adadelta")
_BATCHES_AHEAD = 4
_CODE = 32 << 20  # what a run may page in of Caffe and its libraries, beside the job's arrays


@dataclass(frozen=True)
class Demand:
    """Of one net, in bytes."""

    fixed: int
    per_sample: float

    def at(self, batch: int) -> float:
        return self.fixed + self.per_sample * batch


@dataclass(frozen=True)
class Room:
    """What a job's nets need, and what there is."""

    demands: list[Demand]
    free: float  # infinite where it is not known
    on_gpu: bool  # one that has memory of its own

    def needed(self, batches: Sequence[int]) -> float:
        return sum(map(Demand.at, self.demands, batches))

    def share(self, nets: Sequence[Net]) -> float:
        """Of the room, that the job takes with its nets at these batches."""
        return self.needed([net.samples for net in nets]) / max(self.free, 1)


def ran_out(run: Run) -> bool:
    return run.over_budget or any(map(_OUT_OF_MEMORY.search, run.errors))


def _demand(layout: NetLayout, plan: Plan, trains: bool) -> Demand:
    counts = {name: math.prod(shape) for name, shape in layout.shapes.items()}
    passes = 2 if trains else 1  # data, and in training its gradient
    fixed, activations = 0, sum(counts[name] for name in layout.net.header.input)
    readers = [b for x in layout.net.layers for b in x.param.bottom if b not in x.param.top]
    if trains:  # a blob with several readers has a gradient for each
        activations += sum(counts[name] for name in readers if readers.count(name) > 1)
    for layer, weights in zip(layout.net.layers, layout.weights, strict=True):
        tops = sum(counts[name] for name in layer.param.top)
        activations += tops * _arrays(layer, passes)
        if layer.record.copies_input:
            activations += counts[layer.param.bottom[0]]
        fixed += passes * _unrolled_picture(layer, layout, weights)
        if trains or not plan.trains:  # a solver's test nets share the training net's weights
            copies = 2 + _histories(plan) if trains else 1
            fixed += copies * sum(map(math.prod, weights))
    return Demand(_FLOAT * fixed, _FLOAT * activations / layout.net.samples)


def _arrays(layer: Layer, passes: int) -> int:
    record = layer.record
    if layer.is_source:
        return _BATCHES_AHEAD if record.prefetches else 1
    own = record.own_arrays + record.takes_maximum(layer.settings)  # which keeps indices
    return own + (0 if layer.in_place or record.keeps_values else passes)


def _unrolled_picture(layer: Layer, layout: NetLayout, weights: list[tuple[int, ...]]) -> int:
    """A convolution unrolls one sample at a time into a buffer of its own."""
    if not layer.record.unrolls or math.prod(weights[0][2:]) == 1:
        return 0
    small_side = getattr(layer.param, layer.record.unrolls)[0]
    groups = int(layer.settings.group)
    return math.prod(weights[0][1:]) * groups * math.prod(layout.shapes[small_side][2:])


def _histories(plan: Plan) -> int:
    old_names = plan.solver.DESCRIPTOR.fields_by_name.get("solver_type")
    old = old_names.enum_type.values_by_number[plan.solver.solver_type].name if old_names else ""
    return 1 + any(n.lower() in _TWO_HISTORIES for n in (old, getattr(plan.solver, "type", "")))


def check_memory(bench: Bench, report: Report, plan: Plan, layout: Layout) -> Room:
    """The layout may be of a smaller batch than the plan's."""
    allowed = bench.request.memory
    on_gpu = bool(plan.gpus) and not bench.target.gpu_may_share_memory
    free = allowed or (layout.free_gpu_memory if on_gpu else available_memory())
    demands = [_demand(each, plan, plan.trains and not n) for n, each in enumerate(layout.nets)]
    room = Room(demands, math.inf if free is None else free, on_gpu)
    where = "GPU memory" if on_gpu else "memory"
    needs = f"about {size_text(room.needed([net.samples for net in plan.nets]))} of {where}"
    if free is None:
        report.note(f"Needs {needs}.")
        report.leave_out(f"Whether it fits: the free {where} is not known. Give --memory.")
        return room
    have = f"{size_text(free)} {'is allowed' if allowed else 'is free'}"
    report.note(f"Needs {needs}, and {have}.")
    if room.share(plan.nets) > 1:
        cause, fix = f"The job needs {needs}, and {have}.", _suggestion(bench, plan, room)
        report.add(MemoryShortage(on_gpu), _culprit(plan, room), cause, fix, inferred=True)
    return room


@contextmanager
def kept_within(bench: Bench, report: Report, plan: Plan, room: Room) -> Iterator[None]:
    """Ends a run that outgrows --memory, as one may with arrays that its shapes do not show."""
    allowed = bench.request.memory
    bench.allowance = allowed + _CODE if allowed and not room.on_gpu else None
    try:
        yield
    except OverAllowance:
        over = f"took more than the {size_text(room.free)} that is allowed"
        if report.step == "gradients":  # they take more than the job does
            raise CannotRun(f"The gradient checks {over}. Raise --memory to run them.") from None
        report.leave_out(f"The rest of the {report.step}: a run {over}, and was ended.")
        if room.share(plan.nets) <= 1:
            cause = f"Caffe {over}, which is more than the shapes account for."
            report.add(MemoryShortage(False), _culprit(plan, room), cause, inferred=True)
        raise Stopped from None
    finally:
        bench.allowance = None


def _culprit(plan: Plan, room: Room) -> Culprit:
    pairs = zip(plan.nets, room.demands, strict=True)
    net, _ = max(pairs, key=lambda pair: pair[1].per_sample * pair[0].samples)
    feed = next((layer for layer in net.layers if layer.batch_size), None)
    feed = feed or next((layer for layer in net.layers if layer.is_source), None)
    return feed.culprit(feed.batch_field) if feed else net.document.culprit()


def _suggestion(bench: Bench, plan: Plan, room: Room) -> str:
    """The largest batches that fit, the first net's first. A solver's keep their samples."""
    batches = [1] * len(plan.nets)
    if room.needed(batches) > room.free:
        return "No batch size fits. Use a smaller input or net, or a machine with more memory."
    changes, remarks = [], []
    for number, (net, demand) in enumerate(zip(plan.nets, room.demands, strict=True)):
        spare = (room.free - room.needed(batches)) / max(demand.per_sample, 1)
        batches[number] = most = min(1 + int(spare), net.samples)
        if most == net.samples:
            continue
        partner = ""
        if plan.trains:
            field = "test_iter" if number else "iter_size"
            total = net.samples * max([plan.iter_size, *plan.solver.test_iter][number], 1)
            batches[number] = max(_divisors(total, most))
            partner = f" with {field} {total // batches[number]}"
            if most > batches[number]:
                remarks.append(f"Up to {most} fits in {net.title}, but does not divide {total}.")
        setting = "batch_size" if net.batch_size else "a batch (the inputs' first dim) of"
        changes.append(f"{setting} {batches[number]} in {net.title}{partner}")
        remarks += _on_statistics(net, batches[number])
    smaller = replace(plan, nets=tuple(map(editing.with_samples, plan.nets, batches)))
    run = bench.set_up(smaller)
    if not (run.ok or ran_out(run)):
        remarks.append(f"Some layer is written for the old batch, and must follow: {run.ending}")
    use = f"Use {', and '.join(changes)}, which needs about {size_text(room.needed(batches))}."
    return " ".join([use, *remarks])


def _on_statistics(net: Net, batch: int) -> Iterator[str]:
    if names := [layer.name for layer in net.layers if _uses_batch_statistics(layer, net)]:
        yield (
            f"Warning: that changes the result. BatchNorm ({listed(names)}) then takes its "
            f"statistics from {counted(batch, 'sample')} in place of {net.samples}"
            + (", and iter_size does not pool them." if net.phase == "TRAIN" else ".")
        )
        if batch == 1:
            yield "With one value for each channel, as after an InnerProduct, it gives only zeros."


def _uses_batch_statistics(layer: Layer, net: Net) -> bool:
    rule = layer.record.batch_statistics
    return bool(rule and rule(layer.settings, net.phase == "TRAIN"))


def _divisors(total: int, largest: int) -> set[int]:
    low = [n for n in range(1, min(math.isqrt(total), largest) + 1) if total % n == 0]
    return {n for n in [*low, *(total // n for n in low)] if n <= largest}
