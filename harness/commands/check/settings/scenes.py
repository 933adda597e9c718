"""Shows each net to the catalogue, whose faults say which settings are theirs."""

from ....catalogue.experiment.outcome import perform
from ....catalogue.experiment.trial import scratch_job
from ....catalogue.fault import Fault
from ....catalogue.recognition import as_fault, faults_met
from ....finding import Finding
from ....job.bench import Bench
from ....job.labels import label_uses
from ....job.layout import Layout
from ....job.model import Plan
from ....job.report import Report
from ....observed.scene import Scene
from ....targets.target import Target


def check_scenes(bench: Bench, report: Report, plan: Plan, layout: Layout) -> None:
    first = _scene(bench, plan, layout, 0, None)
    scenes = [first, *(_scene(bench, plan, layout, n, first) for n in range(1, len(layout.nets)))]
    layers = {id(layer.param): layer for each in layout.nets for layer in each.net.layers}
    claims = [claim for scene in scenes for claim in faults_met(report.catalogue.faults, scene)]
    mended: dict[str, bool] = {}  # many layers may meet one bug, and its trigger is a real run
    # The user's own mistakes come before Caffe's.
    for fault, met in sorted(claims, key=lambda claim: bool(claim[0].condition)):
        if fault.condition and fault.id not in mended:
            mended[fault.id] = _is_mended(bench.target, fault, "gpu" if plan.gpus else "cpu")
        if not mended.get(fault.id):
            owner = layers.get(id(met.layer)) or plan.solver_document or plan.nets[0].document
            report.keep(as_fault(Finding(culprit=owner.culprit(met.field)), fault, met))


def _scene(bench: Bench, plan: Plan, layout: Layout, number: int, training: Scene | None) -> Scene:
    each = layout.nets[number]
    trains, layers = plan.trains and not number, each.net.layers
    writers = {
        use.blob: layers[use.writer]
        for use in label_uses(each)
        if use.writer is not None and not use.top and not use.pictures
    }
    return Scene(
        [layer.param for layer in layers],
        each.shapes,
        learning={layer.name for n, layer in enumerate(layers) if each.learning_blobs(n)},
        solver=plan.solver if trains else None,
        on_gpu=bool(plan.gpus),
        has_cudnn=bool(bench.target.cudnn),
        trains=trains,
        accumulates=trains and plan.iter_size > 1,
        passes=plan.passes(number, bench.request.test_batches),
        weights=each.weights,
        loaded={layers[n].name for n in each.loaded},
        resumed=bool(plan.snapshot),
        label_sources={blob: layer.param for blob, layer in writers.items() if layer.is_source},
        training=training,
        locate=lambda param: next(layer for layer in layers if layer.param is param).culprit(),
    )


def _is_mended(target: Target, fault: Fault, device: str) -> bool:
    """A fork may have put it right, which the fault's own trigger shows."""
    triggers = (form for form in fault.forms if form.step == "trigger" and device in form.devices)
    trigger = next(triggers, None)
    with scratch_job(target, device) as job:
        return trigger is not None and perform(trigger, job).kind == "right"
