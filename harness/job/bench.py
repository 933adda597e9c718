"""Runs tasks on the target, in the job's working folder, with every write led to a scratch one."""

import copy
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, Literal, cast, get_args

from google.protobuf import text_format
from google.protobuf.message import DecodeError

from ..data import shadows
from ..errors import CannotRun
from ..machine.limits import available_memory
from ..targets.running.command import BARE_STACK, Command
from ..targets.running.run import Run
from ..targets.running.supervisor import TARGET_SIDE
from ..targets.target import Target
from .model import Plan, texts
from .request import JobRequest

# A name that none of the job's own modules has.
TASKS_PACKAGE = "caffe_faults_tasks"
_SCRIPT = f"from {TASKS_PACKAGE}.job import session\nsession.main()\n"
# The second is where SSD's DetectionOutput writes.
OUTPUT_FIELDS = ("hdf5_output_param.file_name", "save_output_param.output_directory")
_NOT_DATABASES = ("name", "type", "root_folder")

# Those of a task's stages that decide something here. It gives them to session.enter().
Stage = Literal[
    "setting up", "loading the weights", "restoring the snapshot", "a training step", "a snapshot"
]


def stage_of(run: Run) -> Stage | None:
    stage = run.values.get("stage")
    return cast(Stage, stage) if stage in get_args(Stage) else None


class OverAllowance(Exception):
    """A run was ended for taking more memory than the bench's allowance."""


class Bench:
    def __init__(self, target: Target, request: JobRequest, scratch: Path) -> None:
        self.target = target
        self.request = request
        self.scratch = scratch
        self.allowance: int | None = None  # bytes, for a run that has no budget of its own
        self._numbers = count()
        self._shadows: dict[Path, Path] = {}
        self._real_names: dict[str, str] = {}
        (scratch / TASKS_PACKAGE).symlink_to(TARGET_SIDE)
        (scratch / "task.py").write_text(_SCRIPT)

    def new_path(self, suffix: str = "", standing_for: str | None = None) -> Path:
        """Logs show `standing_for` in its place."""
        path = self.scratch / f"{next(self._numbers):06}{suffix}"
        if standing_for is not None:
            self._real_names[str(path)] = standing_for
        return path

    def new_folder(self) -> Path:
        folder = self.new_path()
        folder.mkdir()
        return folder

    def write(self, message: Any, standing_for: str | None = None) -> str:
        path = self.new_path(".prototxt", standing_for)
        path.write_text(text_format.MessageToString(message), "utf-8")
        return str(path)

    def parsed(self, kind: str, name: str) -> Any:
        """One of the job's binary files, or None if it cannot be read as that message."""
        try:
            data = self.request.resolve(name).read_bytes()
            return self.target.schema.message(kind).FromString(data)
        except (OSError, DecodeError):
            return None

    def run(
        self, call: str, gpus: tuple[int, ...] = (), budget: int | None = None, **task: Any
    ) -> Run:
        """`call` is "module.function" in target_side/job. Our own failure raises CannotRun."""
        # A folder that holds another Caffe must not come before the one under test.
        late = [path for path in self.request.python_path if (path / "caffe").is_dir()]
        early = tuple(path for path in self.request.python_path if path not in late)
        task |= {
            "call": call,
            "folder": os.fsencode(self.request.folder).decode("latin-1"),
            "gpus": gpus,
            "late_python_path": late,
        }
        (self.scratch / "task.json").write_text(json.dumps(task, default=str))
        # Not as a "gpu" run, which would renumber the devices that the job names.
        env = BARE_STACK if call == "reading.parse" else {}
        most = budget or self.allowance
        command = Command(self.scratch, "task.py", env=env, python_path=early, memory_budget=most)
        run = self.target.run(command)
        if run.over_budget and not budget:
            raise OverAllowance
        run = replace(run, unfinished="done" not in run.values)
        if run.ok:
            return run
        if failure := self._own_failure(run):
            raise CannotRun(failure)
        return replace(run, log=self._with_real_names(run.log))

    def _own_failure(self, run: Run) -> str | None:
        """The runner has already looked for a full temporary folder."""
        if run.deadlocked:
            return f"Caffe hangs ({run.values.get('stage', 'starting')}) in {run.ending}."
        if run.timed_out:
            return (
                f"Caffe was still busy at the time limit of {self.target.runner.timeout:g} s "
                f"({run.values.get('stage', 'starting')}). It hangs, or is slow: raise --timeout."
            )
        if run.signal == "SIGKILL" and run.peak_memory < (self.request.memory or 0):
            return "The job needs more memory than is free here, though maybe not all of --memory."
        if error := run.values.get("own_error"):
            return f"caffe-faults' own code failed, and not the job:\n{error.strip()}"
        return None

    def run_job(self, call: str, plan: Plan, budget: int | None = None, **task: Any) -> Run:
        return self.run(call, plan.gpus, budget, job=self.job(plan), **task)

    def set_up(self, plan: Plan) -> Run:
        """For `layout_of`. The budget ends it before the kernel would pick some process to kill."""
        return self.run_job("layout.describe", plan, budget=available_memory())

    def device_name(self, gpus: tuple[int, ...]) -> str:
        if not gpus:
            return "the CPU"
        return f"{'emulated ' * (self.target.gpu.evidence == 'emulated-gpu')}GPU {gpus[0]}"

    def job(self, plan: Plan, snapshots: Path | None = None) -> dict[str, Any]:
        """Writes the plan's files, and says how to open them."""
        nets = [self.write(self._diverted(net.message()), net.document.name) for net in plan.nets]
        job = {
            "solver": None,
            "model": nets[0],
            "layers": [[layer.name for layer in net.layers] for net in plan.nets],
            "weights": plan.weights,
            "snapshot": plan.snapshot,
            "on_gpu": bool(plan.gpus),
        }
        if plan.trains:
            solver = copy.deepcopy(plan.solver)
            solver.train_net = nets[0]
            solver.test_net.extend(nets[1:])
            solver.snapshot_prefix = str((snapshots or self.scratch) / "snapshot")
            if solver.random_seed < 0:
                solver.random_seed = 1  # the same job always gets the same answer
            job["solver"] = self.write(solver, self.request.solver)
        return job

    def _diverted(self, net: Any) -> Any:
        for layer in net.layer:
            for dotted, owner, field in texts(layer):
                value = getattr(owner, field)
                if dotted.endswith(OUTPUT_FIELDS):
                    setattr(owner, field, str(self._output(value)))
                elif dotted == "data_param.source" or self._is_database(owner, field):
                    setattr(owner, field, str(self._shadow(value)))
                elif edited := self.request.edited.get(self.request.folder / value):
                    self._real_names[str(edited)] = value
                    setattr(owner, field, str(edited))
        return net

    def _is_database(self, owner: Any, field: str) -> bool:
        """Forks name databases in fields of their own."""
        value = getattr(owner, field)
        if not value or field in _NOT_DATABASES or owner.DESCRIPTOR.name == "PythonParameter":
            return False
        path = self.request.resolve(value)
        return shadows.is_lmdb(path) or shadows.is_leveldb(path)

    def _output(self, name: str) -> Path:
        path = self.new_path(standing_for=name)
        if os.path.isdir(self.request.resolve(name).parent):
            return path
        self._real_names[str(path / "missing")] = name
        return path / "missing"

    def _shadow(self, source: str) -> Path:
        """One for each database, so that two layers on one LevelDB still meet at its lock."""
        database = Path(os.path.realpath(self.request.resolve(source).as_posix().split("\0")[0]))
        if database.is_relative_to(self.scratch.resolve()):
            return database
        if database not in self._shadows:
            shadow = self._shadows[database] = self.new_path(standing_for=source)
            if source and os.path.isdir(database):
                try:
                    shadows.make_shadow(database, shadow)
                except OSError as error:
                    raise CannotRun(f"Cannot read the database {source}: {error}.") from None
                if shadows.refuses_writing(database):
                    shadow.chmod(0o555)
            elif os.path.isfile(database):
                shadow.touch()
        return self._shadows[database]

    def _with_real_names(self, log: str) -> str:
        for path in sorted(self._real_names, key=len, reverse=True):
            log = log.replace(path, self._real_names[path])
        return log


@contextmanager
def open_bench(target: Target, request: JobRequest) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="caffe-faults-") as scratch:
        yield Bench(target, request, Path(scratch))
