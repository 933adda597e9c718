"""Judges the numbers that the trial made: its losses, and every blob's values."""

import math
from typing import Any

from ....diagnosis.losses import SATURATED
from ....finding import Finding
from ....job.bench import Bench
from ....job.layout import Layout
from ....job.model import Net, Plan
from ....job.report import Report
from ....observed.job import NotFinite, RunawayLoss
from ....reports.wording import listed
from ....targets.running.run import Run
from .passes import layer_by_layer, report_trial_death

_GROWTH = 20  # times the first loss
_LEAST_RUNAWAY = 20.0  # a loss that starts near 0 may grow many times over and be healthy
_ROUNDING = 3e-4
_FIX = "Look for a logarithm or root of a negative value, a division by zero, or an overflow."


def may_recover(plan: Plan, run: Run) -> bool:
    losses = run["losses"]
    return all(map(math.isfinite, losses)) and bool(_runs_away(losses) or _clamped(plan, run))


def _runs_away(losses: list[float]) -> bool:
    level = _level(_late(losses))
    return not math.isfinite(level) or level > max(_GROWTH * abs(losses[0]), _LEAST_RUNAWAY)


def _late(losses: list[float]) -> list[float]:
    return losses[-max(len(losses) // 3, 1) :]


def _level(losses: list[float]) -> float:
    return sum(losses) / len(losses)


def _clamped(plan: Plan, run: Run) -> str | None:
    """A loss blob in whose last passes each sample costs either the clamp or nothing."""
    each = SATURATED / plan.nets[0].samples
    for blob, values in run["loss_blobs"].items():
        late = _late(values) if plan.trains else values
        if _LEAST_RUNAWAY < _level(late) < SATURATED + _ROUNDING and all(
            abs(math.remainder(value, each)) < _ROUNDING for value in late
        ):
            return str(blob)
    return None


def report_numbers(bench: Bench, report: Report, plan: Plan, run: Run) -> None:
    before = report.failures
    flaws = {each["net"]: each for each in run["flaws"]}
    if plan.trains:
        _report_training(bench, report, plan, run, flaws.get(0))
        if report.failures > before or _runs_away(run["losses"]):
            return  # the test nets have the same weights
    for number, flaw in flaws.items():
        if number or not plan.trains:
            untrained = not (plan.trains or plan.weights)
            _report_flaw(report, plan.nets[number], flaw, untrained=untrained)
    if not flaws:
        report.note("Every blob held finite values in those passes.")
    if blob := (plan.trains or plan.weights) and _clamped(plan, run):
        _report_clamp(report, plan, blob, run["loss_blobs"][blob])


def _course(losses: list[float]) -> str:
    shown = [f"{loss:.6g}" for loss in losses]
    return "loss: " + ", ".join(shown if len(shown) <= 50 else [*shown[:25], "...", *shown[-25:]])


def _report_clamp(report: Report, plan: Plan, blob: str, values: list[float]) -> None:
    net = plan.nets[0]
    maker = net.producer(blob, len(net.layers))
    cause = (
        f"The loss is stuck at its clamp, {SATURATED} for each wrong sample: the scores are so "
        "large that the right class gets a probability of 0."
    )
    fix = "Check the input's mean and scale, the weights or their fillers, and any base_lr."
    culprit = (net.document if maker is None else net.layers[maker]).culprit()
    report.keep(Finding(culprit=culprit, cause=cause, fix=fix, evidence=[_course(values)]))


def _report_training(
    bench: Bench, report: Report, plan: Plan, run: Run, flaw: dict[str, Any] | None
) -> None:
    net, losses = plan.nets[0], run["losses"]
    course, origin = _course(losses), None
    if flaw:  # the same batches again, with no update
        origin = layer_by_layer(bench, plan, len(losses) * plan.iter_size).values.get("origin")
    rose = _runs_away(losses) or (losses[0] < _LEAST_RUNAWAY and _clamped(plan, run))
    if flaw and origin:
        _report_flaw(report, net, flaw | origin, course)
    elif math.isfinite(losses[0]) and rose:
        if not plan.cannot_converge:  # the schedule's finding says why
            first, level = losses[0], _level(_late(losses))
            cause = f"The loss runs from {first:.4g} to {level:.4g} within {len(losses)} steps."
            culprit = plan.solver_culprit("base_lr")
            report.add(RunawayLoss(losses), culprit, cause, None, course, inferred=True)
    elif flaw:
        _report_flaw(report, net, flaw, course)


def report_replay(
    bench: Bench, report: Report, plan: Plan, layout: Layout, passes: int, replay: Run
) -> None:
    """For gradient checks that died or had no finite loss: does the job, on the same batches?"""
    run = layer_by_layer(bench, plan, passes)
    if not run.ok:
        report_trial_death(bench, report, plan, layout, run)
    elif origin := run.values.get("origin"):
        layer = plan.nets[0].layers[origin["layer"]]
        cause = f"Within {passes} batches, it is the first layer to make {origin['kind']}."
        report.add(NotFinite(layer.param), layer.culprit(), cause, _FIX)
    elif not replay.ok:
        report.give_up("The gradient checks failed, and the job's own passes do not", replay)


def _report_flaw(
    report: Report, net: Net, flaw: dict[str, Any], *evidence: str, untrained: bool = False
) -> None:
    """target_side/job/trial.py says what `flaw` holds."""
    blobs, spoilt = flaw["blobs"], flaw["weights"]
    makers = (n for n, each in enumerate(net.layers) if set(each.param.top) & set(blobs))
    number = flaw.get("layer", next(makers, spoilt[-1] if spoilt else None))
    layer = None if number is None else net.layers[number]
    part = "gradient" if flaw.get("backward", not blobs) else "output"
    kind = flaw.get("kind") or next(iter(blobs.values()), "NaN or infinity")
    outputs = [name for name in flaw["outputs"] if name in blobs]
    reached = [*outputs, *(f"the weights of {net.layers[n].name}" for n in spoilt)]
    cause = f"In {net.title}, this is the first layer whose {part} holds {kind}."
    cause += f" It reaches {listed(reached)}." if reached else " It reaches no output."
    cause += " The fillers' weights may be why." if untrained else ""
    masks = not reached and "NaN" not in blobs.values()  # as minus infinity does before a softmax
    report.add(
        NotFinite(layer and layer.param),
        (layer or net.document).culprit(),
        cause,
        "Look at its data, mean and scale." if layer and layer.is_source else _FIX,
        *evidence,
        advice=untrained or masks,
    )
