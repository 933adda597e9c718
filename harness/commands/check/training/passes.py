"""Explains a death in a forward or backward pass, whose log names no layer."""

from dataclasses import replace

from ....catalogue.recognition import named
from ....finding import Finding
from ....job.bench import Bench, stage_of
from ....job.blame import explained, failing_layer, job_death
from ....job.labels import label_uses
from ....job.layout import Layout, NetLayout
from ....job.model import Layer, Plan
from ....job.report import Report
from ....observed.job import NoCpuCode
from ....targets.running.run import Run


def report_trial_death(bench: Bench, report: Report, plan: Plan, layout: Layout, run: Run) -> None:
    passes = (len(run.values.get("losses", ())) + 1) * plan.iter_size
    run = _with_layer(bench, plan, run, passes)
    finding, layer = job_death(report.catalogue, plan, run), failing_layer(plan, run)
    if not layer and run.failure and run.failure.message.strip().endswith("failed: data_"):
        finding = _empty_output(layout.nets[run["net"] or 0], run) or finding
    elif layer and _is_unwritten(run) and not plan.gpus:
        if seen := _missing_cpu_code(bench, plan, run, layer, finding):
            finding = named(report.catalogue.faults, seen, finding)
    elif layer and run.values.get("strayed") is not None:
        uses = (use for net in layout.nets for use in label_uses(net) if not use.pictures)
        if not any(use.layer.name == layer.name for use in uses):
            _blame_kernel(run, layer, finding)
            if refusal := _refusal_on_cpu(bench, plan, run, passes):
                finding.fault = explained(refusal, report.catalogue).fault
                finding.cause += " On the CPU, the layer refuses the same input."
                finding.evidence += refusal.errors[:1]
    foreseen = (f.culprit.layer for f in report.findings if f.culprit and f.fault == finding.fault)
    if finding.fault and layer and layer.name in foreseen:
        report.deaths.append(run)  # a fault's own condition has named it
    else:
        report.keep(finding, run)


def _is_unwritten(run: Run) -> bool:
    return bool(run.failure and "Not Implemented" in run.failure.message)


def _empty_output(layout: NetLayout, run: Run) -> Finding | None:
    """For a death that is in no layer."""
    read = layout.net.read_blobs
    for layer in layout.net.layers:
        for top in (top for top in layer.param.top if top not in read and 0 in layout.shapes[top]):
            return Finding(
                culprit=layer.culprit("top"),
                cause=f"Its top {top} has size 0, and is an output of {layout.net.title}. Caffe "
                "stops when it reads the outputs to print them.",
                fix="Give the top at least one element, or feed it to a Silence layer.",
                evidence=run.errors[:1],
            )
    return None


def layer_by_layer(bench: Bench, plan: Plan, passes: int) -> Run:
    """The training net's first passes, with no update."""
    return bench.run_job("trial.layer_by_layer", plan, passes=passes)


def _with_layer(bench: Bench, plan: Plan, run: Run, passes: int) -> Run:
    """A training step is repeated one layer at a time."""
    told = run.values
    if stage_of(run) == "a training step":
        again = layer_by_layer(bench, plan, passes)
        same = (again.signal, again.fatal_line) == (run.signal, run.fatal_line)
        # Once the host has waited for a failed kernel, it is another call that reports it.
        if same or again.values.get("strayed") is not None:
            told = told | {key: again.values.get(key) for key in ("layer", "backward", "strayed")}
    if told.get("strayed") is not None:
        told = told | {"layer": told["strayed"]}
    return replace(run, values=told)


def _missing_cpu_code(
    bench: Bench, plan: Plan, run: Run, layer: Layer, finding: Finding
) -> NoCpuCode | None:
    """One message means both "no gradient at all" and "no code for the CPU"."""
    backward, confirmed = bool(run.values.get("backward")), False
    if bench.target.gpu.evidence and stage_of(run) == "a training step":
        on_gpu = layer_by_layer(bench, replace(plan, gpus=(0,)), 1)
        confirmed = on_gpu.ok
        if _is_unwritten(on_gpu) and on_gpu.values.get("layer") == run["layer"]:
            finding.inferred = False
            return None
    # A layer with no gradient says so in its header. A stub beside real code is in a .cpp file.
    if backward and not confirmed and run.failure and ".hpp:" in run.failure.line.place:
        return None
    finding.inferred = backward and not confirmed
    return NoCpuCode(layer.param, backward, bench.target.gpu.evidence if confirmed else None)


def _blame_kernel(run: Run, layer: Layer, finding: Finding) -> None:
    """The usual cause of this error is a label, but this layer takes none."""
    finding.fault, finding.culprit, finding.inferred = None, layer.culprit(), False
    finding.evidence = run.errors[:1]
    finding.cause = f"A kernel of this {layer.type} layer used memory outside its blobs."
    finding.fix = (
        f"Check any index or coordinate in {', '.join(layer.param.bottom)} against the shapes. "
        "If they are in range, the kernel is at fault: `caffe-faults run` checks it."
    )


def _refusal_on_cpu(bench: Bench, plan: Plan, run: Run, passes: int) -> Run | None:
    """A layer's CPU code may have the check that its kernel lacks."""
    if stage_of(run) != "a training step":
        return None
    on_cpu = layer_by_layer(bench, replace(plan, gpus=()), passes)
    refused = on_cpu.fatal_line and not _is_unwritten(on_cpu)
    return on_cpu if refused and on_cpu.values.get("layer") == run["layer"] else None
