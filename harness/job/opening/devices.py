"""The GPUs that a job asks for, and whether this Caffe can use them."""

from ...finding import Culprit
from ...layers.scaffolding import dense, made_up
from ...targets.running.command import Command
from ...targets.running.run import Run
from ..bench import Bench
from ..blame import death
from ..model import Document
from ..report import Report


def choose_gpus(bench: Bench, report: Report, solver: Document | None) -> tuple[int, ...]:
    """None of them where they cannot be used, so that the rest is checked on the CPU."""
    flag = bench.request.gpu
    if flag:
        culprit = Culprit(flag=f"--gpu {flag}")
        wanted = range(bench.target.gpu.count or 1) if flag == "all" else flag.split(",")
        gpus = tuple(map(int, wanted))
    elif solver and solver.message.HasField("solver_mode") and solver.message.solver_mode:
        gpus = (solver.message.device_id,)
        named = solver.message.device_id and bench.target.gpu.evidence
        culprit = solver.culprit("device_id" if named else "solver_mode")
    else:
        return ()
    gpus = gpus if solver else gpus[:1]
    run = _train_nothing(bench, gpus)
    if not run.ok:
        report.keep(death(report.catalogue, run, culprit), run)
        report.leave_out("The job on a GPU: none can be used, so it was checked on the CPU.")
        return ()
    report.note(f"Checked on {bench.device_name(gpus)}.")
    if len(gpus) > 1:
        report.leave_out("The job on several GPUs at once, which pycaffe cannot run.")
    return gpus


def _train_nothing(bench: Bench, gpus: tuple[int, ...]) -> Run:
    solver = bench.target.schema.message("SolverParameter")(
        base_lr=0.1, lr_policy="fixed", max_iter=1, snapshot_after_train=False
    )
    solver.net_param.layer.add(**made_up("feed", {"feed": [1, 1]}))
    solver.net_param.layer.add(**dense("feed", "dense"))
    file = bench.write(solver)
    run = bench.run("reading.select_layers", gpus, solver=file)
    if not run.ok or len(gpus) == 1 or not bench.target.tool:
        return run
    # Only the tool trains on several GPUs, and only in some builds.
    flags = ("train", f"--solver={file}", f"--gpu={','.join(map(str, gpus))}")
    return bench.target.run(Command(bench.scratch, tool_args=flags))
