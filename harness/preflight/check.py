"""The steps of a check, in order. Each needs the ones before it to have passed."""

from ..catalogue.loading import Catalogue
from ..targets.target import Target
from .bench import Bench, open_bench
from .caffe_bugs import check_caffe_bugs
from .memory import check_memory
from .model import Plan
from .pitfalls import check_pitfalls
from .planning import plan_job
from .report import Report, Stopped
from .request import JobRequest
from .sampling import sample_data
from .scanning import scan_data
from .schedule import check_schedule, check_snapshot_folder
from .setting_up import set_up
from .stuck import can_learn
from .trial import run_trial
from .weights import check_weights, require_sizes_within_limit
from .wiring import check_wiring


def check_job(target: Target, request: JobRequest, catalogue: Catalogue) -> Report:
    report = Report(catalogue)
    with open_bench(target, request) as bench:
        try:
            check_plan(bench, report, plan_job(bench, report))
        except Stopped:
            report.complete = False
    report.findings.sort(key=lambda finding: (finding.advice, finding.inferred))
    return report


def check_plan(bench: Bench, report: Report, plan: Plan) -> None:
    """Raises Stopped where it cannot go on."""
    require_sizes_within_limit(bench.request, plan)
    layout = set_up(bench, report, plan)
    check_weights(bench, report, plan, layout)
    check_pitfalls(report, plan, layout)
    check_caffe_bugs(bench, report, plan, layout)
    fits = check_memory(bench.request, report, plan, layout)
    learns = plan.trains and can_learn(report, layout.nets[0])
    if plan.trains:
        check_schedule(report, plan, layout)

    before = report.failures
    scan_data(bench, report, plan, layout)
    if not report.offenders:
        sample_data(bench, report, plan, layout)
    bad_data = report.failures > before  # it would kill the trial, or blur what the trial shows

    trial = None
    try:
        if bad_data:
            raise Stopped
        trial = run_trial(bench, report, plan, layout, fits)
        if learns:
            check_wiring(bench, report, trial, layout.nets[0])
    finally:
        if plan.trains:
            size = trial.snapshot_size if trial else None
            check_snapshot_folder(bench.request, report, plan, layout.iteration, size)
