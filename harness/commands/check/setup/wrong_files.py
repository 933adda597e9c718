"""Names the file that is not what the job takes it for, once Caffe has tried it."""

from dataclasses import replace

from ....data.dataset import Damaged, Unreadable
from ....data.identity import misfit
from ....data.stores import Lmdb
from ....finding import Finding
from ....job import editing
from ....job.bench import Bench, stage_of
from ....job.inputs import inputs_of
from ....job.model import Layer, Plan
from ....job.report import Report, Stopped
from ....targets.running.run import Run


def require_right_sources(bench: Bench, report: Report, plan: Plan) -> None:
    """Each suspect's layer is run alone: in a whole net, its reading thread dies at any time."""
    before = report.failures
    for each in inputs_of(bench.request, plan):
        if each.reader and (wrong := misfit(bench.request.resolve(each.name), each.role)):
            net, layer = each.reader
            alone = editing.alone(plan, replace(net, layers=(layer,)))
            run = bench.run_job("feeding.pull", alone, passes=1)
            if not run.ok or each.is_list:  # a shuffled list fails when its first line comes up
                report.add_wrong_file(wrong, each.name, each.culprit, None if run.ok else run)
    if report.failures > before:
        raise Stopped


def report_wrong_weights(bench: Bench, report: Report, plan: Plan, run: Run) -> bool:
    """`run` has set the job up or died. Caffe loads some wrong files as if they had no layers."""
    stage, before = stage_of(run), report.failures
    for each in inputs_of(bench.request, plan):
        loading = stage == "loading the weights" and run["file"] == each.name
        tried = run.ok or loading or stage == "restoring the snapshot"
        wrong = tried and not each.reader and misfit(bench.request.resolve(each.name), each.role)
        if wrong:
            report.add_wrong_file(wrong, each.name, each.culprit, None if run.ok else run)
    return report.failures > before


def other_lmdb_format(bench: Bench, layer: Layer, run: Run) -> Finding | None:
    """Where Caffe refuses the header of a database that can be read."""
    if not ("MDB_INVALID" in run.ending or "MDB_VERSION_MISMATCH" in run.ending):
        return None
    source = layer.param.data_param.source
    try:
        version = ("0.9", "1.0")[Lmdb(bench.request.resolve(source)).version()]
    except (Unreadable, Damaged):
        return None
    return Finding(
        culprit=layer.culprit("data_param.source"),
        cause=f"{source} is whole, in the file format of LMDB {version}, which this Caffe's LMDB "
        "does not read. LMDB 0.9 and 1.0 cannot read each other's files.",
        fix=f"Export it with LMDB {version}'s mdb_dump and import it with the mdb_load of Caffe's "
        "LMDB, or make it again with this Caffe's tools.",
        evidence=run.errors[:1],
    )
