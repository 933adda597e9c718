"""The reference's side of a comparison: its weights, its inputs, and what each layer computed."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...job import editing
from ...job.bench import Bench
from ...job.model import Layer, Net, Plan
from ...job.report import Report, Stopped
from ...job.wiring import given_blobs, wiring
from ...reports.wording import counted, listed, shape_text
from ...targets.running.run import Run
from .inputs import write_inputs
from .opening import device_name, lay_out, stop_at_death
from .request import TraceRequest

_BATCH, _BATCH_FOR_STATISTICS = 2, 4  # the statistics of two samples leave mostly rounding


@dataclass(frozen=True)
class Recording:
    """Layers are numbered among those that compute. target_side's gaps.Store has the arrays."""

    label: str
    store: Path
    passes: int
    accumulated: int  # passes over which the weights' gradients add up
    loaded: list[int]  # the layers whose weights came from a file
    random: list[int]

    def path(self, *parts: object) -> Path:
        return self.store / f"{'-'.join(map(str, parts))}.npy"

    def shape(self, *parts: object) -> tuple[int, ...]:
        return tuple(np.load(self.path(*parts), mmap_mode="r").shape)

    def task(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "label"}


def computing(net: Net) -> list[Layer]:
    return [layer for layer in net.layers if not layer.is_source]


def replay_plan(plan: Plan, recording: Recording) -> Plan:
    """With inputs in place of its data layers, and a solver that any build reads."""
    net = plan.nets[0]
    shapes = {name: recording.shape(0, "fed", n) for n, name in enumerate(net.fed_blobs)}
    solver = None
    if plan.trains:
        solver = type(plan.solver)(base_lr=0, lr_policy="fixed", iter_size=plan.iter_size)
    nets = (editing.with_inputs(net, shapes, computing(net)),)
    return replace(plan, nets=nets, solver=solver, snapshot=None)


def record(
    bench: Bench, report: Report, plan: Plan, request: TraceRequest, label: str
) -> Recording:
    """At a small batch, or at the job's own if it fails at that."""
    net = plan.nets[0]
    normalises = any(layer.type == "BatchNorm" for layer in net.layers)
    batch = request.batch or (_BATCH_FOR_STATISTICS if normalises else _BATCH)
    small = replace(plan, nets=(editing.with_batch(net, batch),))
    try:
        attempt = Report(report.catalogue)
        recording, run = _record(bench, attempt, small, request, batch)
        report.checked += attempt.checked
    except Stopped:
        recording, run = _record(bench, report, plan, request, None)

    shapes = (
        f"{name} {shape_text(recording.shape(0, 'fed', number))}"
        for number, name in enumerate(net.fed_blobs)
    )
    report.note(
        f"Ran {counted(recording.passes, 'batch')} through {net.title}, forward"
        f"{' and backward' * plan.trains}, on {device_name(bench, plan)}: {listed(list(shapes))}."
    )
    if run["drawn"]:
        drawn = counted(run["drawn"], "layer")
        report.note(f"Drew the weights of {drawn} from seed {request.seed}, as they were all 0.")
    if not run["finite"]:
        report.note("Some values are not finite. `trace` alone finds the first.")
    return replace(recording, label=label)


def _record(
    bench: Bench, report: Report, plan: Plan, request: TraceRequest, batch: int | None
) -> tuple[Recording, Run]:
    store, accumulated = bench.new_folder(), min(plan.iter_size, 2)
    passes = (bench.request.iterations or 1) * accumulated
    given = {}
    if request.inputs or given_blobs(plan.nets[0]):
        given = write_inputs(bench, report, lay_out(bench, report, plan), request, batch)
    task: dict[str, Any] = wiring(plan) | {
        "store": store,
        "passes": passes,
        "accumulated": accumulated,
    }
    run = bench.run_job("tracing.recording.record", plan, given=given, seed=request.seed, **task)
    if not run.ok:
        raise stop_at_death(report, plan, run)
    return Recording("", store, passes, accumulated, run["loaded"], run["random"]), run
