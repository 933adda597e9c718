"""What to run."""

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path

# These are read when a process or a library loads, so setting them after a fork does nothing.
_READ_AT_START = ("LD_", "GLOG_", "PYTHON", "OMP_", "OPENBLAS_", "MALLOC_")
# For a run that is expected to abort: naming the stack's frames takes longer than all the rest.
BARE_STACK = {"CAFFE_FAULTS_BARE_STACK": "abort"}
NO_STACK = {"CAFFE_FAULTS_BARE_STACK": "crash"}  # where a crash is expected too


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

    @property
    def needs_new_interpreter(self) -> bool:
        return self.fresh or any(name.startswith(_READ_AT_START) for name in self.env)

    def shell_line(self) -> str:
        """The same run for a shell in `folder`, with $PYTHON and $CAFFE naming the build."""
        words = [f"{name}={shlex.quote(value)}" for name, value in self.env.items()]
        if self.python_path:
            folders = os.pathsep.join(self._as_seen_from_folder(p) for p in self.python_path)
            words.append(f'PYTHONPATH={shlex.quote(folders)}"${{PYTHONPATH:+:$PYTHONPATH}}"')
        if self.script:
            words += ['"${PYTHON:-python}"', shlex.quote(self.script)]
        else:
            program = shlex.quote(self.program) if self.program else '"${CAFFE:-caffe}"'
            words += [program, *map(shlex.quote, self.tool_args)]
        return " ".join(words)

    def _as_seen_from_folder(self, path: Path) -> str:
        return str(path.relative_to(self.folder) if path.is_relative_to(self.folder) else path)
