"""Whether the solver's schedule trains at all, and whether its snapshots can be stored."""

import os
import shutil
from pathlib import Path

from .layout import Layout
from .model import Plan
from .report import Report
from .request import JobRequest
from .wording import counted, size_text


def cannot_converge(plan: Plan) -> bool:
    return plan.trains and (plan.solver.base_lr < 0 or plan.solver.momentum >= 1)


def check_schedule(report: Report, plan: Plan, layout: Layout) -> None:
    solver = plan.solver
    if solver.max_iter <= layout.iteration:
        start = f"the snapshot is at iteration {layout.iteration:,}" if plan.snapshot else None
        report.add(
            None if plan.snapshot else "max-iter-missing",
            plan.solver_culprit("max_iter"),
            f"max_iter is {solver.max_iter:,}{f' and {start}' if start else ''}, "
            "so Caffe takes no step.",
            "Set max_iter to the iteration at which training should end.",
        )
    if solver.momentum >= 1:
        report.add(
            None,
            plan.solver_culprit("momentum"),
            f"momentum is {solver.momentum:g}, so earlier updates never fade.",
            "Set a momentum below 1, such as 0.9.",
        )
    if solver.base_lr <= 0:
        report.add(
            None,
            plan.solver_culprit("base_lr"),
            f"base_lr is {solver.base_lr:g}, so no step lowers the loss.",
            "Set a positive base_lr. AdaDelta wants 1.",
        )
    elif solver.lr_policy in ("step", "multistep", "exp") and solver.gamma == 0:
        first = {"step": solver.stepsize, "exp": 1}.get(solver.lr_policy)
        first = min(solver.stepvalue, default=solver.max_iter) if first is None else first
        if 0 < first < solver.max_iter:
            report.add(
                "step-policy-without-gamma",
                plan.solver_culprit("gamma"),
                f"gamma is 0, so the learning rate is 0 from iteration {first:,} on.",
                "Set gamma, such as 0.1.",
            )
    if solver.lr_policy == "multistep" and list(solver.stepvalue) != sorted(solver.stepvalue):
        report.add(
            "multistep-values-unsorted",
            plan.solver_culprit("stepvalue"),
            "Caffe waits for each stepvalue in the order written, so the lower ones come late.",
            "Write them in rising order.",
        )


def snapshot_iterations(plan: Plan, start: int) -> tuple[range, list[int]]:
    """The regular ones, and the one after training."""
    solver = plan.solver
    every = max(solver.snapshot, 0)
    regular = range((start // every + 1) * every, solver.max_iter + 1, every) if every else range(0)
    last = solver.snapshot_after_train and solver.max_iter not in regular
    return regular, [solver.max_iter] if last else []


def check_snapshot_folder(
    request: JobRequest, report: Report, plan: Plan, start: int, each_size: int | None
) -> None:
    """`each_size` is that of the trial's snapshot."""
    regular, last = snapshot_iterations(plan, start)
    count = len(regular) + len(last)
    if not count:
        return
    assert plan.solver_document
    prefix = plan.solver_document.message.snapshot_prefix
    shown = os.path.dirname(prefix) or "."
    folder, culprit = request.resolve(shown), plan.solver_culprit("snapshot_prefix")
    first = [*regular[:1], *last][0]
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK | os.X_OK):
        problem = "cannot be written to" if os.path.isdir(folder) else "does not exist"
        report.add(
            "snapshot-folder-missing",
            culprit,
            f"The folder {shown} {problem}, so the snapshot of iteration {first:,} is lost.",
            "Make the folder, or point snapshot_prefix at one that can be written to.",
        )
    elif each_size:
        free = _room_for(request.resolve(f"{prefix}_iter_{first}.caffemodel"))
        needs = f"{counted(count, 'snapshot')} of {size_text(each_size)}"
        report.note(f"The job writes {needs} to {shown}, where {size_text(free)} is free.")
        if count * each_size > free:
            report.add(
                "snapshot-disk-full",
                culprit,
                f"The job writes {needs}, and {size_text(free)} is free there.",
                "Free some space, snapshot less often, or point snapshot_prefix at another disk.",
            )


def _room_for(file: Path) -> int:
    real = Path(os.path.realpath(file))
    if (real.exists() and not real.is_file()) or not real.parent.is_dir():
        return 0  # a folder or a device has taken the name
    return shutil.disk_usage(real.parent).free
