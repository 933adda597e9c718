"""Runs a job until a number goes wrong, and works out where and why."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from ..targets.running.run import Run
from . import editing
from .bench import Bench
from .model import Layer, Plan
from .records import DataRecord, find_record
from .wiring import wiring

Direction = Literal["weights", "forward", "backward", "update"]
# "record": the batch fails whatever the weights. "outlier": a huge input threw the weights off.
# "rate": they grew by themselves. "drift": they did not, and yet the failure needs them.
# "net": every batch fails. "weights": they were bad when loaded. "unknown": it does not repeat.
Cause = Literal["record", "outlier", "rate", "drift", "net", "weights", "update", "unknown"]

_LOSS_GROWTH, _WEIGHT_GROWTH = 3, 100
_FEW = 4  # rows are few if they are at most one in this many


@dataclass(frozen=True)
class Event:
    iteration: int
    cause: Cause
    layer: Layer | None = None  # None for a loss that runs away and stays finite
    direction: Direction | None = None
    row: int | None = None  # of the batch that is to blame
    record: DataRecord | None = None
    clamped: Layer | None = None  # the loss that is stuck at its limit


@dataclass(frozen=True)
class Watched:
    plan: Plan  # as it was run
    run: Run  # target_side/job/tracing/watching.py has what it tells
    event: Event | None = None
    died: bool = False


def watch_job(
    bench: Bench,
    plan: Plan,
    iterations: int | None,
    given: Mapping[str, Path] | None = None,
    labels: Collection[str] = (),
    seed: int = 0,
) -> Watched:
    """`plan` is a traced one. `given` has the inputs' values, and `labels` hold classes."""
    net = plan.nets[0]
    # The batch must outlast the pass, so no layer may overwrite it.
    clear = [n for n, x in enumerate(net.layers) if set(x.param.bottom).isdisjoint(net.fed_blobs)]
    apart = replace(plan, nets=(editing.separated(net, clear),))
    task: dict[str, Any] = wiring(apart) | {
        "iterations": iterations,
        "max_iter": plan.solver.max_iter if plan.trains else None,
        "iter_size": plan.iter_size,
        "given": given or {},
        "seed": seed,
        "measured": [name for name in net.fed_blobs if name not in labels],
    }
    run = bench.run_job("tracing.watching.watch", apart, slow_at=None, **task)
    if "ranges" not in run.values:
        return Watched(plan, run, died=True)
    if run["broken"] and (not run["bad"] or plan.iter_size > 1):
        # It took an earlier batch of the step, or its random numbers: only a rerun has those.
        task["iterations"] = run["iteration"] - run["start"] + 1
        again = bench.run_job("tracing.watching.watch", apart, slow_at=run["iteration"], **task)
        if "ranges" in again.values and again["bad"]:
            run = again
    return Watched(plan, run, _event(bench, plan, run.values))


def _event(bench: Bench, plan: Plan, told: dict[str, Any]) -> Event | None:
    net, bad, outlier = plan.nets[0], told["bad"], told["outlier"]
    clamp = told["clamp"]
    if not (told["broken"] or clamp or (told["runaway"] and plan.trains)):
        return None
    if clamp and not told["broken"]:
        cause: Cause = "net" if clamp["at_first_weights"] else "rate"
        event = Event(clamp["since"], cause, clamped=net.layers[clamp["layer"]])
    elif not told["broken"]:
        event = Event(told["iteration"] - told["high"] + 1, "rate")
    elif bad:
        event = Event(told["iteration"], _cause(told), net.layers[bad["layer"]], bad["direction"])
    elif math.isfinite(told["loss"]):
        cause = "rate" if _has_grown(told) else "update"
        event = Event(told["iteration"], cause, net.layers[told["spoilt"]], "update")
    else:
        event = Event(told["iteration"], "unknown")

    if told.get("outlier_pulls") and plan.trains and event.cause in ("rate", "drift", "update"):
        makers = [n for n, layer in enumerate(net.layers) if outlier["blob"] in layer.param.top]
        batch, row = outlier["pass_number"], outlier["row"]
        record = find_record(bench, plan, makers[0], batch, row) if makers else None
        return replace(event, cause="outlier", row=row, record=record)
    if event.cause not in ("record", "drift", "net") or not told.get("rows"):
        return event
    row, feeding = told["rows"][0], sorted({bad["layer"], *net.ancestors(bad["layer"])})
    sources = (number for number in feeding if net.layers[number].is_source)
    records = (find_record(bench, plan, source, told["passes"] - 1, row) for source in sources)
    return replace(event, row=row, record=next(filter(None, records), None))


def _cause(told: dict[str, Any]) -> Cause:
    if told["bad"]["direction"] == "weights":
        return "weights" if told["iteration"] == told["start"] else "update"
    if told.get("first_fails_again"):
        return "unknown"
    if not told.get("at_first_weights"):
        return "rate" if _has_grown(told) else "drift"
    batch = max((shape[0] for shape in told["shapes"].values() if shape), default=1)
    few = 0 < _FEW * len(told.get("rows", ())) <= batch  # a small data set is in every batch
    return "net" if told.get("every_batch") and not few else "record"


def _has_grown(told: dict[str, Any]) -> bool:
    losses = [abs(loss) for _, loss in told["losses"] if math.isfinite(loss)]
    first, last = told["norms"]
    risen = bool(losses) and max(losses[-3:]) > _LOSS_GROWTH * losses[0]
    return risen or bool(last > _WEIGHT_GROWTH * first > 0)
