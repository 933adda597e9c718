"""Finds how the job fails, and a first copy of it that fails that way in a folder of its own."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ...catalogue.loading import Catalogue
from ...errors import CannotRun
from ...job.bench import Bench
from ...job.model import Layer, Net, Plan
from ...job.opening.documents import read_document
from ...job.opening.planning import NET_FIELDS, plan_job
from ...job.report import Report, Stopped
from ...job.watching import watch_job
from ...job.wiring import traced
from ...layers.scaffolding import made_up
from ...observed.files import WrongFile
from ..check.check import check_plan
from .candidate import Candidate
from .failure import BadValue, Failure, SameDeath, Spoiling
from .gathering import borrowable, gather_records, snapshot_start
from .search import Search

DEFAULT_ITERATIONS = 200
_FEW_RECORDS, _MANY_RECORDS = 8, 2048


def begin(bench: Bench, catalogue: Catalogue, most_attempts: int) -> Search:
    report = Report(catalogue)
    try:
        plans = [plan_job(bench, report)]
    except Stopped:
        plans = list(_solver_alone(bench, report))
    else:
        try:
            check_plan(bench, report, plans[0])
        except Stopped:
            pass
        except CannotRun:
            if not report.failures:
                raise
    findings = sorted((f for f in report.findings if not f.advice), key=lambda f: f.inferred)
    failures: list[Failure] = [SameDeath.of(run, catalogue, findings) for run in report.deaths[:1]]
    failures += map(Spoiling.of, findings[:1])
    if not failures:
        failures = [_late_failure(bench, report, plans[0])]

    for failure in failures:
        search = Search(bench, catalogue, failure, most_attempts)
        copies = (each for plan in plans for each in _copies(bench, plan, report, failure))
        if any(map(search.attempt, copies)):
            return search
        if search.exhausted:
            raise CannotRun("No copy of the job had failed yet at the limit of --attempts.")
    seen = f" ({findings[0].culprit}: {findings[0].cause})" if findings else ""
    raise CannotRun(
        f"The job fails{seen}, but not in a copy of its nets and of up to {_MANY_RECORDS:,} "
        "records in another folder, so there is nothing to shrink. See `caffe-faults check`."
    )


def _steps(bench: Bench, plan: Plan, start: int) -> int:
    wanted = bench.request.iterations or DEFAULT_ITERATIONS
    return max(1, min(wanted, plan.solver.max_iter - start)) if plan.trains else wanted


def _late_failure(bench: Bench, report: Report, plan: Plan) -> Failure:
    start = snapshot_start(bench, plan)
    steps = _steps(bench, plan, start)
    limited = Candidate(plan, {}, start=start).with_steps(steps).plan
    run = bench.run_job("trial.train_on", limited, bench.request.memory, iterations=steps)
    if run.over_budget:
        raise CannotRun(f"Within {steps:,} iterations, the job takes more than --memory allows.")
    if not run.ok:
        return SameDeath.of(run, report.catalogue)
    event = watch_job(bench, traced(plan), steps).event
    if not event:
        raise CannotRun(
            f"The job does not fail: `check` finds nothing, and {steps:,} iterations succeed. "
            "If it fails later, give --iterations."
        )
    if event.record:
        report.offenders[event.record.source] = [event.record.number]
    return BadValue.of(event)


def _copies(bench: Bench, plan: Plan, report: Report, failure: Failure) -> Iterator[Candidate]:
    """The cheapest to run come first."""
    start = snapshot_start(bench, plan)
    steps = _steps(bench, plan, start)
    runs = not isinstance(failure, Spoiling)  # `check` takes as many steps as it needs
    has_python = any(layer.role == "python" for net in plan.nets for layer in net.layers)
    everything = borrowable(bench.request)
    choices: list[dict[str, Path]] = [everything] if has_python else [{}, everything]
    for most in (_FEW_RECORDS, _MANY_RECORDS):
        records = gather_records(bench, plan, report.offenders, most, spread=not runs)
        for borrowed in choices:
            whole = Candidate(
                plan, records, borrowed, start, shows_values=isinstance(failure, BadValue)
            )
            if runs:
                yield whole.with_steps(1).with_batch(1)
                yield whole.with_steps(1)
            yield whole.with_steps(steps) if runs else whole


def _solver_alone(bench: Bench, report: Report) -> Iterator[Plan]:
    """For a solver that Caffe refuses whatever its nets hold: it gets the least net there is."""
    first = report.findings[0]
    explained = isinstance(first.observation, WrongFile) or not report.deaths
    if not bench.request.solver or explained or "Failed to parse" in report.deaths[0].ending:
        raise CannotRun(
            f"Caffe cannot read {first.culprit}, so the job cannot be taken apart. "
            + (f"{first.cause} {first.fix}" if explained else "See `caffe-faults check`.")
        )
    document = read_document(bench, report, bench.request.solver, "SolverParameter")
    solver = copy.deepcopy(document.message)
    for field in NET_FIELDS:
        solver.ClearField(field)
    header = bench.target.schema.message("NetParameter")()
    param = type(header)().layer.add(**made_up("data", {"data": [1]}))
    net = Net("the training net", header, (Layer(param, document, ()),), document)
    plan = Plan((net,), solver, document)
    yield from (replace(plan, nets=(net,) * (1 + n)) for n in range(len(solver.test_iter) + 1))
