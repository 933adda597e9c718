"""Runs commands on one Caffe: in a fork of a warm interpreter where it can, else anew."""

import json
import os
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import CannotRun
from .command import Command
from .room import require_room
from .run import Run
from .supervisor import TARGET_SIDE, Supervisor, SupervisorLost

_LEAST_IMPORT_SECONDS = 5.0
_CLEANUP_SECONDS = 30.0


class Tool(NamedTuple):
    """The `caffe` program."""

    program: Path
    # It embeds Python, which knows nothing of the interpreter's virtual environment.
    packages: tuple[str, ...] = ()


class Runner:
    def __init__(
        self, python: Path, env: dict[str, str], timeout: float, cold: bool = False
    ) -> None:
        self.python = python
        self.timeout = timeout
        self.import_timeout = max(timeout, _LEAST_IMPORT_SECONDS)
        self.cold = cold
        self._supervisors: dict[bool, Supervisor] = {}
        self._idle: dict[Tool, int] = {}
        self._scratch = tempfile.TemporaryDirectory(prefix="caffe-faults-")
        self._kernel_log = Path(self._scratch.name, "kernels")
        self._loader_settings = {n: v for n, v in os.environ.items() if n == "LD_LIBRARY_PATH"}
        self.env = env | {"EMULATED_CUDA_KERNEL_LOG": str(self._kernel_log)}

    def warm_up(self) -> None:
        """Imports Caffe. Raises SupervisorLost where that fails, or OSError."""
        self._supervisor(warm=True)

    def close(self) -> None:
        for supervisor in self._supervisors.values():
            supervisor.close()
        self._scratch.cleanup()

    def run(self, command: Command, tool: Tool | None = None) -> Run:
        """`tool` is for a command that has no script."""
        log, start_file = Path(self._scratch.name, "log"), Path(self._scratch.name, "start")
        values_file = command.folder / "values.json"
        for stale in (log, start_file):
            stale.unlink(missing_ok=True)
        if command.script:
            values_file.unlink(missing_ok=True)
        try:
            forked = self._can_fork(command)
            request = self._request(command, tool, forked, log, start_file)
            began = time.monotonic()
            reply = self._supervisor(forked).ask(request, request["timeout"] + _CLEANUP_SECONDS)
        except SupervisorLost as lost:
            if lost.returncode is None:  # as when a run hangs in the GPU's driver, past any signal
                return Run(lost.log, status=None, signal="SIGKILL", timed_out=True)
            require_room(log.parent)
            ending = signal_name(-lost.returncode) if lost.returncode < 0 else lost.log[-300:]
            raise CannotRun(f"The process that watched Caffe was lost: {ending}") from None
        if reply["status"] != 0:
            require_room(command.folder)
        over_budget, start = reply["over_budget"], reply["start_kilobytes"]
        return Run(
            log=log.read_text("utf-8", errors="replace"),
            status=None if over_budget else reply["status"],
            signal="SIGKILL" if over_budget else signal_name(reply["signal"]),
            timed_out=reply["timed_out"],
            deadlocked=reply["deadlocked"],
            over_budget=over_budget,
            peak_memory=reply["peak_kilobytes"] << 10,
            memory_growth=None if start is None else (reply["peak_kilobytes"] - start) << 10,
            seconds=time.monotonic() - began,
            forked=forked,
            values=_read_values(values_file) if command.script else {},
            shortened=reply["shortened"],
        )

    def take_launched_kernels(self) -> set[str]:
        """The kernels that ran on an emulated GPU since this was last called."""
        if not self._kernel_log.exists():
            return set()
        launched = set(self._kernel_log.read_text(errors="replace").splitlines())
        self._kernel_log.unlink()
        return launched

    def _can_fork(self, command: Command) -> bool:
        if self.cold or not command.script or command.needs_new_interpreter:
            return False
        greeting = self._supervisor(warm=True).greeting
        # A cv2 that is already imported would silently win over the one asked for.
        shadowed = greeting["has_cv2"] and any((p / "cv2").exists() for p in command.python_path)
        return bool(greeting["can_fork"]) and not shadowed

    def _request(
        self, command: Command, tool: Tool | None, forked: bool, log: Path, start_file: Path
    ) -> dict[str, Any]:
        whole = self.env | command.inherited | command.env
        env = dict(command.env) if forked else {n: v for n, v in whole.items() if v is not None}
        packages = tool.packages if tool else ()
        if command.python_path or packages:
            folders = [*map(str, command.python_path), whole.get("PYTHONPATH"), *packages]
            env["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        budget = command.memory_budget
        if budget is not None:
            env["CAFFE_FAULTS_START_FILE"] = str(start_file)
        return {
            "folder": command.folder,
            "script": command.script,
            "ends_in_full": command.ends_in_full,
            "argv": None if forked else self._argv(command, tool),
            "env": env,
            "python_path": command.python_path,
            "log": log,
            "timeout": command.timeout or self.timeout,
            "budget_kilobytes": None if budget is None else budget >> 10,
            "start_file": start_file,
            "start_kilobytes": self._idle_kilobytes(tool) if tool and budget is not None else None,
        }

    def _argv(self, command: Command, tool: Tool | None) -> list[str | Path]:
        if command.script:
            return [self.python, TARGET_SIDE / "launch.py", command.script]
        if command.program:
            return [shutil.which(command.program) or command.program, *command.tool_args]
        assert tool
        return [tool.program, *command.tool_args]

    def _idle_kilobytes(self, tool: Tool) -> int:
        """The tool cannot say where its memory starts, so take a run that does nothing."""
        if tool not in self._idle:
            nothing = Command(Path(self._scratch.name), tool_args=("--version",))
            self._idle[tool] = self.run(nothing, tool).peak_memory >> 10
        return self._idle[tool]

    def _supervisor(self, warm: bool) -> Supervisor:
        if warm not in self._supervisors or not self._supervisors[warm].alive:
            script = str(TARGET_SIDE / "supervisor.py")
            if warm:
                argv, env = [str(self.python), script, "--warm"], self.env
            else:
                # A new program's peak memory starts at its parent's size, so this one is lean.
                argv, env = [sys.executable, "-E", "-S", "-B", script], self._loader_settings
            self._supervisors[warm] = Supervisor(argv, env, self.import_timeout)
        return self._supervisors[warm]


def signal_name(number: int | None) -> str | None:
    if number is None:
        return None
    return signal.Signals(number).name if number < signal.SIGRTMIN else f"signal {number}"


def _read_values(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError):  # none reported, or it died while writing
        return {}
