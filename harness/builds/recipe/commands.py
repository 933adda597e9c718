"""Running the compiler and its companions."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ...errors import CannotRun
from ..cache import cache_root

_FULL_DISK = re.compile("No space left on device|Disk quota exceeded")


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
        raise CommandFailed(job, f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0 and (full := _FULL_DISK.search(done.stderr)):
        raise CannotRun(
            f"Could not {job}: {full[0]}. Make room for {cache_root()} and for temporary files "
            "(TMPDIR), and run this again: what was compiled so far is kept."
        )
    if done.returncode != 0:
        raise CommandFailed(job, done.stderr + done.stdout or f"exit status {done.returncode}")
    return done.stdout
