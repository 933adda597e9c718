"""Why the system would not start a user's program."""

import os
import shutil


def why_not_started(program: str, error: OSError) -> str:
    exists = os.path.isfile(program)
    if exists and os.sep not in program and not shutil.which(program):
        step = f"It is not on PATH: write ./{program}, or name its interpreter first."
    elif isinstance(error, PermissionError):
        step = "It is not executable: name its interpreter first, or use chmod +x."
    elif exists:
        step = "Its first line must name an interpreter that exists, after #! and with no CR."
    else:
        step = "Give the program and each argument as a word of its own: no shell reads them."
    return f"Cannot run {program!r}: {error.strerror}. {step}"
