"""What a case's body works with: a scratch folder, ways to run Caffe in it, and checks."""

import math
import os
import re
import shutil
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from ...emulation import SIMULATED_HALF
from ...errors import CannotRun
from ...reports.coverage import Depth, deepest
from ...reports.files import copy_into
from ...reports.result import Evidence, StandIn
from ...targets.running.command import Command, write_run_sh
from ...targets.running.run import Run
from ...targets.running.supervisor import TARGET_SIDE
from .. import needs
from ..prefetch import Download
from ..symptom import Symptom
from .inputs import Inputs, PathName
from .signals import RunFailed, Skipped, WrongResult

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ...targets.target import Target

BESIDE_A_SCRIPT = ("measure.py", "differences.py", "closeness.py")
_IMPORTS = "import caffe\nimport numpy as np\n\nimport measure\nfrom measure import report\n\n"
Argument = PathName | float  # of a program, or a variable's value
_SET_DEVICE = {
    "cpu": "caffe.set_mode_cpu()\n",
    "gpu": "caffe.set_mode_gpu()\ncaffe.set_device(0)\n",
}


class Job(Inputs):
    def __init__(self, folder: Path, target: "Target", device: str) -> None:
        super().__init__(folder, target, device)
        self.commands: list[Command] = []
        self.runs: list[Run] = []
        self.checks = 0
        self.failed_checks: list[str] = []
        self.goes_on = False  # past a check that fails
        self.numbers: dict[str, list[float | None]] = {}
        self.notes: list[str] = []
        self.configurations = 0  # generated ones that were run and judged
        self.layers: dict[str, Depth] = {}
        self.suspects: list[tuple[str | None, str | None]] = []

    @property
    def evidence(self) -> Evidence | None:
        return "cpu" if self.device == "cpu" else self.target.gpu.evidence

    @property
    def stand_ins(self) -> list[StandIn]:
        used: dict[StandIn, bool] = {
            "memory-budget": any(run.over_budget for run in self.runs),
            "emulated-gpu": self.evidence == "emulated-gpu",
            "emulated-cudnn": self.target.cudnn == "emulated",  # set-up calls it on the CPU too
            "half-precision": any(SIMULATED_HALF in run.log for run in self.runs),
        }
        return [name for name in used if used[name]]

    def python(
        self, script: str, *, device: str | None = None, set_device: bool = True, **how: Any
    ) -> Run:
        """Runs a script that has caffe, np, measure and report, with the device already set.

        `device` overrides the job's, as for a reference run on the CPU. `how` is as for `run`.
        """
        device = device or self.device
        earlier = sum(1 for command in self.commands if command.script)
        names = (f"run{number + 1}.py" if number else "run.py" for number in count(earlier))
        name = next(name for name in names if not self.path(name).exists())
        opening = _IMPORTS + (_SET_DEVICE[device] if set_device else "")
        self.write(name, opening + textwrap.dedent(script).strip("\n") + "\n")
        for module in BESIDE_A_SCRIPT:
            shutil.copyfile(TARGET_SIDE / module, self.folder / module)
        return self.run(script=name, **how)

    def caffe(self, *args: Argument, **how: Any) -> Run:
        """Runs the `caffe` tool. `how` is as for `run`."""
        self.require(needs.tool)
        return self.run(tool_args=args, **how)

    def program(self, program: PathName, *args: Argument, **how: Any) -> Run:
        """Runs a compiler, say, or what it made. `how` is as for `run`."""
        return self.run(program=program, tool_args=args, **how)

    def train(
        self,
        via: str = "pycaffe",
        *,
        solver: PathName = "solver.prototxt",
        weights: PathName | None = None,
        snapshot: PathName | None = None,
        **how: Any,
    ) -> Run:
        """Solves to max_iter, through "pycaffe" or the "tool"."""
        solver, weights, snapshot = (_text(path or "") for path in (solver, weights, snapshot))
        if via == "tool":
            flags = {"solver": solver, "weights": weights, "snapshot": snapshot}
            args = [f"--{flag}={value}" for flag, value in flags.items() if value]
            return self.caffe("train", *args, **how)
        if via != "pycaffe":
            raise ValueError(f'`via` is "pycaffe" or "tool", not {via!r}. A file goes in solver=.')
        lines = [f"solver = caffe.get_solver({solver!r})"]
        lines += [f"solver.net.copy_from({weights!r})"] if weights else []
        lines += [f"solver.solve({snapshot!r})" if snapshot else "solver.solve()"]
        return self.python("\n".join(lines), **how)

    def run(
        self,
        *,
        script: PathName | None = None,
        program: PathName | None = None,
        tool_args: Sequence[Argument] = (),
        env: Mapping[str, Argument | None] | None = None,
        python_path: PathName | Iterable[PathName] = (),
        fresh: bool = False,
        memory_budget: int | None = None,
        timeout: float | None = None,
        may_fail: bool = False,
    ) -> Run:
        """Runs one process. If it fails, that is the form's outcome, unless it `may_fail`."""
        env = env or {}
        folders = [python_path] if isinstance(python_path, str | os.PathLike) else python_path
        command = Command(
            self.folder,
            _text(script) if script else None,
            tuple(map(_text, tool_args)),
            {name: _text(value) for name, value in env.items() if value is not None},
            tuple(self.folder / entry for entry in folders),
            fresh,
            None if memory_budget is None else int(memory_budget),
            None if timeout is None else float(timeout),
            _text(program) if program else None,
            self.inherited() | {name: None for name, value in env.items() if value is None},
            ends_in_full=True,
        )
        self.commands.append(command)
        if self.writing_only:
            raise Skipped("written without running")
        run = self.target.run(command, shares_gpus=True)
        self.runs.append(run)
        return run if may_fail else self.finished(run)

    def inherited(self) -> dict[str, str | None]:
        """A case's runs have the environment that the target was opened in."""
        return {}

    def finished(self, run: Run) -> Run:
        """Makes the failure of a run that `may_fail` the outcome after all."""
        if not run.ok:
            raise RunFailed(run)
        return run

    def write_shell_script(self) -> None:
        """A run.sh that repeats the runs."""
        write_run_sh(self.folder, map(Command.shell_line, self.commands))

    def keep(self, artifacts: Path, name: str) -> str:
        """Copies it to a new folder: what another worker or an earlier run kept is not replaced."""
        name = re.sub(r"[^\w.+-]+", "_", name, flags=re.ASCII).strip("_.")[:200] or "job"
        artifacts.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            place = artifacts / (f"{name}.{number}" if number > 1 else name)
            with suppress(FileExistsError):
                place.mkdir()
                break
        self.write_shell_script()
        self.copy_to(place)
        return str(place)

    def copy_to(self, place: Path) -> None:
        """The folder, with the log of each run."""
        copy_into(self.folder, place, _copy_if_plain)
        for number, run in enumerate(self.runs, 1):
            (place / (f"run{number}.log" if number > 1 else "run.log")).write_text(run.log, "utf-8")

    def download(self, download: Download) -> Path:
        """The folder of a declared download. Skips this form where it cannot be had."""
        try:
            return download.fetch(self.target.python, self.target.options.build.offline)
        except CannotRun as error:
            raise Skipped(str(error)) from None

    def skip(self, reason: str) -> NoReturn:
        raise Skipped(reason)

    def note(self, text: str) -> None:
        """Adds a remark to the result and to the summary."""
        self.notes.append(str(text))

    def cover(self, layer_type: str, depth: Depth) -> None:
        """Says how far this case checks a layer type, for the run's summary of coverage."""
        self.layers[layer_type] = deepest([depth, self.layers.get(layer_type, "none")])

    def blame(self, subject: str | None, method: str | None = None) -> None:
        """Where to look if this case fails: a layer type, a C++ class, or a file of Caffe's tree.

        None is the layers that it covers. A `method` such as "Backward" is that of its device.
        """
        self.suspects.append((subject, method))

    def observe(self, symptom: Symptom, when: object, detail: str) -> None:
        """The signature of a silent fault. Follow it with checks that the result is right."""
        if when:
            raise WrongResult(detail, symptom)

    def observe_close(
        self,
        symptom: Symptom,
        seen: "ArrayLike",
        predicted: "ArrayLike",
        detail: str,
        tolerance: float = 1e-4,
    ) -> None:
        """As `observe`, when `seen` is the very result that the fault predicts."""
        import numpy as np

        whole = predicted if np.ndim(predicted) else np.broadcast_to(predicted, np.shape(seen))
        self.observe(symptom, not _mismatch(seen, whole, tolerance), detail)

    def expect(self, holds: object, otherwise: str) -> None:
        """A check on the numbers. A form that makes none confirms nothing."""
        self.checks += 1
        if not holds:
            self.failed_checks.append(otherwise)
            if not self.goes_on:
                raise WrongResult(otherwise)

    def expect_close(
        self, seen: "ArrayLike", expected: "ArrayLike", what: str, tolerance: float = 1e-4
    ) -> None:
        """The same shape, and each element within `tolerance` of its own size, but for rounding."""
        wrong = _mismatch(seen, expected, tolerance)
        self.expect(not wrong, f"{what}: {wrong}")

    def expect_learning(self, run: Run, to: float = 0.5) -> None:
        """The last losses are at most `to` times the first."""
        losses = run.losses
        self.expect(len(losses) >= 4, f"the solver displayed {len(losses)} losses")
        last = sum(losses[-3:]) / 3
        self.expect(all(map(math.isfinite, losses)), "a loss was NaN or infinite")
        self.expect(
            losses[0] > 0 and abs(last) <= to * losses[0],
            f"the loss went from {losses[0]:.6g} to {last:.6g}",
        )

    def record(self, name: str, values: "ArrayLike") -> None:
        """Keeps a digest of numbers that are the same on every run, for baselines to compare."""
        from ...reports.numbers import digest

        self.numbers[name] = digest(values)


def _mismatch(seen: "ArrayLike", expected: "ArrayLike", tolerance: float) -> str | None:
    import numpy as np

    from ...target_side.closeness import mismatch

    seen, expected = np.asarray(seen, float), np.asarray(expected, float)
    if not (seen.size or expected.size):
        return "there are no values to compare"
    # A blob holds no more than a float32 does. Zeros alone do not tell how large the terms were.
    return mismatch(seen, expected, max(tolerance, 2**-24), terms=0 if expected.any() else 0.1)


def _text(value: Argument) -> str:
    return os.fsdecode(value) if isinstance(value, os.PathLike | bytes) else str(value)


def _copy_if_plain(source: str, copy: str) -> None:
    """A run may leave a pipe or a socket, which has no content to keep."""
    if os.path.isfile(source):
        shutil.copy2(source, copy)
