"""Opens the job that is to be traced."""

from dataclasses import replace

from ...errors import CannotRun
from ...job.bench import Bench
from ...job.blame import job_death
from ...job.layout import NetLayout, layout_of
from ...job.model import Plan
from ...job.opening.planning import plan_job
from ...job.report import Report, Stopped
from ...job.wiring import traced
from ...targets.running.run import Run


def open_plan(bench: Bench, report: Report) -> Plan:
    """A solver that asks for a GPU where there is none is traced on the CPU."""
    planning = Report(report.catalogue)
    try:
        plan = plan_job(bench, planning)
    except Stopped:
        report.findings += planning.findings
        raise
    for finding in planning.findings:
        if finding.culprit and finding.culprit.flag:
            raise CannotRun(f"{finding.culprit}: {finding.cause}")
        report.keep(replace(finding, advice=True))
    return traced(plan)


def lay_out(bench: Bench, report: Report, plan: Plan) -> NetLayout:
    run = bench.set_up(plan)
    if not run.ok:
        raise stop_at_death(report, plan, run)
    return layout_of(plan, run).nets[0]


def stop_at_death(report: Report, plan: Plan, run: Run) -> Exception:
    """What to raise for a run that did not end well."""
    report.keep(job_death(report.catalogue, plan, run), run)
    return Stopped()
