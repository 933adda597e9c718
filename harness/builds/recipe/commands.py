"""Running the compiler and its companions."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ...errors import CannotRun


class CommandFailed(Exception):
    def __init__(self, job: str, output: str) -> None:
        super().__init__(job)
        self.job = job
        self.output = output


def run(job: str, command: Sequence[str | Path], cwd: Path | None = None, stdin: str = "") -> str:
    """The command's standard output. `job` completes the sentence "Could not ..."."""
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            env={**os.environ, "LC_MESSAGES": "C", "LANGUAGE": "C"},
        )
    except OSError as error:
        raise CannotRun(f"Could not {job}: cannot run {command[0]} ({error.strerror}).") from error
    if done.returncode != 0:
        raise CommandFailed(job, done.stderr + done.stdout or f"exit status {done.returncode}")
    return done.stdout
