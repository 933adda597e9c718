"""Whether the job's snapshots can be stored."""

import math
import os
import shutil
from pathlib import Path

from ....job.layout import Layout
from ....job.model import Plan
from ....job.report import Report
from ....job.request import JobRequest
from ....observed.job import SnapshotsLost
from ....reports.wording import counted, size_text


def snapshot_iterations(plan: Plan, start: int) -> tuple[range, list[int]]:
    """The regular ones, and the one after training."""
    solver = plan.solver
    every = max(solver.snapshot, 0)
    regular = range((start // every + 1) * every, solver.max_iter + 1, every) if every else range(0)
    last = solver.snapshot_after_train and solver.max_iter not in regular
    return regular, [solver.max_iter] if last else []


def check_snapshot_folder(
    request: JobRequest, report: Report, plan: Plan, layout: Layout, each_size: int | None
) -> None:
    """`each_size` is that of the trial's snapshot."""
    # Without one, the least that it can be: a float for each weight, and one for its history.
    each_size = each_size or sum(8 * math.prod(s) for own in layout.nets[0].weights for s in own)
    regular, last = snapshot_iterations(plan, layout.iteration)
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
        cause = f"The folder {shown} {problem}, so the snapshot of iteration {first:,} is lost."
        report.add(SnapshotsLost("folder"), culprit, cause)
    elif each_size:
        free = _room_for(request.resolve(f"{prefix}_iter_{first}.caffemodel"))
        needs = f"{counted(count, 'snapshot')} of {size_text(each_size)}"
        report.note(f"The job writes {needs} to {shown}, where {size_text(free)} is free.")
        if count * each_size > free:
            cause = f"The job writes {needs}, and {size_text(free)} is free there."
            report.add(SnapshotsLost("room"), culprit, cause)


def _room_for(file: Path) -> int:
    real = Path(os.path.realpath(file))
    if (real.exists() and not real.is_file()) or not real.parent.is_dir():
        return 0  # a folder or a device has taken the name
    return shutil.disk_usage(real.parent).free
