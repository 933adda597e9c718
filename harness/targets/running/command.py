"""What to run."""

import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

# These are read when a process or a library loads, so setting them after a fork does nothing.
_READ_AT_START = ("LD_", "GLOG_", "PYTHON", "OMP_", "OPENBLAS_", "MKL_", "MALLOC_", "PROTOCOL_")
# For a run that is expected to abort: naming the stack's frames takes longer than all the rest.
BARE_STACK = {"CAFFE_FAULTS_BARE_STACK": "abort"}
NO_STACK = {"CAFFE_FAULTS_BARE_STACK": "crash"}  # where a crash is expected too
_SHELL_OPENING = """#!/bin/sh
# Set PYTHON to an interpreter that imports caffe, and CAFFE to the caffe tool.
cd "$(dirname "$0")" || exit
export NVIDIA_TF32_OVERRIDE=0  # as in every run that compares numbers
"""


@dataclass(frozen=True)
class Command:
    """A pycaffe script, or else the `caffe` tool or another `program` with `tool_args`."""

    folder: Path  # the working directory
    script: str | None = None
    tool_args: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    python_path: tuple[Path, ...] = ()  # searched before the target's own modules
    fresh: bool = False  # needs a new interpreter, not a fork of the warm one
    memory_budget: int | None = None  # bytes that the run may grow by
    timeout: float | None = None  # seconds, in place of the target's limit
    program: str | None = None  # on PATH, or by its path from `folder`
    # What a test has set, or removed (None), in its own environment. `env` is laid over it.
    inherited: dict[str, str | None] = field(default_factory=dict)
    # Waits for threads and runs exit handlers. A user's data layer may have ones that never end.
    ends_in_full: bool = False

    @property
    def needs_new_interpreter(self) -> bool:
        at_start = any(name.startswith(_READ_AT_START) for name in self.env)
        return self.fresh or at_start or bool(self.inherited)

    def shell_line(self) -> str:
        """The same run for a shell in `folder`, with $PYTHON and $CAFFE naming the build."""
        # Any other inherited variable may hold a secret, and the line is made to be shared.
        shown = (*_READ_AT_START, "CUDA_")
        env = {name: text for name, text in self.inherited.items() if name.startswith(shown)}
        words = [f"{name}={shlex.quote(text or '')}" for name, text in (env | self.env).items()]
        if self.python_path:
            folders = os.pathsep.join(self._as_seen_from_folder(p) for p in self.python_path)
            words.append(f'PYTHONPATH={shlex.quote(folders)}"${{PYTHONPATH:+:$PYTHONPATH}}"')
        if self.script:
            words += ['"${PYTHON:-python}"', shlex.quote(self.script)]
        else:
            program = shlex.quote(self.program) if self.program else '"${CAFFE:-caffe}"'
            words += [program, *map(shlex.quote, self.tool_args)]
        if others := sorted(self.inherited.keys() - env.keys()):
            words.append(f"# the test had also changed {', '.join(others)}")
        if self.memory_budget is not None:
            words.append(f"# the case kills it if it grows by {self.memory_budget >> 20} MiB")
        return " ".join(words)

    def _as_seen_from_folder(self, path: Path) -> str:
        return str(path.relative_to(self.folder) if path.is_relative_to(self.folder) else path)


def write_run_sh(folder: Path, lines: Iterable[str]) -> None:
    text = _SHELL_OPENING + "".join(f"{line}\n" for line in lines)
    (folder / "run.sh").write_text(text, "utf-8", "surrogateescape")
    (folder / "run.sh").chmod(0o755)
