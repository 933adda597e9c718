"""Judges the numbers that the trial made: its losses, and every blob's values."""

import math
from typing import Any

from ....job.bench import Bench
from ....job.model import Net, Plan
from ....job.report import Report
from ....observed.job import NotFinite, RunawayLoss
from ....reports.wording import listed
from ....targets.running.run import Run

_GROWTH = 20  # times the first loss
_LEAST_RUNAWAY = 20.0  # a loss that starts near 0 may grow many times over and be healthy
_FIX = "Look for a logarithm or root of a negative value, a division by zero, or an overflow."


def runs_away(losses: list[float]) -> bool:
    level = _late_level(losses)
    return not math.isfinite(level) or level > max(_GROWTH * abs(losses[0]), _LEAST_RUNAWAY)


def _late_level(losses: list[float]) -> float:
    late = losses[-max(len(losses) // 3, 1) :]
    return sum(late) / len(late)


def report_numbers(bench: Bench, report: Report, plan: Plan, run: Run, batches_read: int) -> None:
    """`batches_read` came before the first step."""
    before = report.failures
    flaws = {each["net"]: each for each in run["flaws"]}
    if plan.trains:
        _report_training(bench, report, plan, run, flaws.get(0), batches_read)
        if report.failures > before or runs_away(run["losses"]):
            return  # the test nets have the same weights
    for number, flaw in flaws.items():
        if number or not plan.trains:
            untrained = not (plan.trains or plan.weights)
            _report_flaw(report, plan.nets[number], flaw, untrained=untrained)
    if not flaws:
        report.note("Every blob held finite values in those passes.")


def _report_training(
    bench: Bench, report: Report, plan: Plan, run: Run, flaw: dict[str, Any] | None, read: int
) -> None:
    net, losses = plan.nets[0], run["losses"]
    course = "loss: " + ", ".join(f"{loss:.6g}" for loss in losses)
    origin = None
    if flaw:  # the same batches again, with no update
        passes = read + len(losses) * plan.iter_size
        layers = [(list(each.param.bottom), list(each.param.top)) for each in net.layers]
        origin = bench.run_job("trial.layer_by_layer", plan, passes=passes, watched=layers)
    if flaw and origin and "origin" in origin.values:
        _report_flaw(report, net, flaw | origin["origin"], course)
    elif math.isfinite(losses[0]) and runs_away(losses):
        if not plan.cannot_converge:  # the schedule's finding says why
            first, level = losses[0], _late_level(losses)
            cause = f"The loss runs from {first:.4g} to {level:.4g} within {len(losses)} steps."
            culprit = plan.solver_culprit("base_lr")
            report.add(RunawayLoss(losses), culprit, cause, None, course, inferred=True)
    elif flaw:
        _report_flaw(report, net, flaw, course)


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
