"""Wheels for an interpreter that need not have pip, such as those that cases lay over a target."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..errors import CannotRun
from .cache import cache_root, digest, ensure_folder, is_complete
from .progress import announce

# Runs in the target, which may be Python 2.7.
_DESCRIBE = """
import json, os, platform, sys
print(json.dumps([
    "%d%d" % sys.version_info[:2],
    "mu" if sys.version_info[0] == 2 and sys.maxunicode > 0xFFFF
    else getattr(sys, "abiflags", "m"),
    platform.machine(),
    int(os.confstr(2).split(".")[1]),  # _CS_GNU_LIBC_VERSION, which Python 2 cannot name
]))
"""


@dataclass(frozen=True)
class _Tags:
    """What decides whether a wheel fits an interpreter."""

    version: str  # "38"
    abi_flags: str
    machine: str
    glibc_minor: int

    def pip_arguments(self) -> list[str]:
        # pip adds manylinux1 and manylinux2010 itself, but no earlier manylinux_2_N.
        platforms = [f"manylinux_2_{minor}" for minor in range(self.glibc_minor, 4, -1)]
        return [
            "--implementation=cp",
            f"--python-version={self.version}",
            f"--abi=cp{self.version}{self.abi_flags}",
            *(f"--platform={name}_{self.machine}" for name in [*platforms, "manylinux2014"]),
        ]


def ensure_wheel(python: Path, requirement: str, offline: bool) -> Path:
    """A folder for PYTHONPATH that holds `requirement` for `python`, without its dependencies."""
    return ensure_wheels(python, [requirement], offline, dependencies=False)


def ensure_wheels(
    python: Path, requirements: Sequence[str], offline: bool, dependencies: bool = True
) -> Path:
    """A folder for PYTHONPATH that holds `requirements` for `python`, which needs no pip."""
    tags = tags_of(python)
    wanted = " ".join(requirements)
    folder = cache_root() / "wheels" / digest(repr(tags), wanted, str(dependencies))
    # Remembered, or every run would ask the index again.
    refusal = folder.with_suffix(".unavailable")
    if os.path.exists(refusal):
        raise CannotRun(refusal.read_text())
    if offline and not is_complete(folder):
        raise CannotRun(
            f"{wanted} is not in the cache, and --offline forbids downloading it. "
            "Run `caffe-faults build` for this build once with a network."
        )

    def install(folder: Path) -> None:
        announce(f"Getting {wanted} (first use only)")
        command = [sys.executable, "-m", "pip", "install", "--target", str(folder)]
        command += ["--only-binary=:all:", "--no-compile", "--no-input", "--retries=1"]
        command += ["--disable-pip-version-check", *tags.pip_arguments()]
        command += [] if dependencies else ["--no-deps"]
        command += ["--", *requirements]
        # A pip that is stopped leaves its folders behind.
        with tempfile.TemporaryDirectory(prefix="caffe-faults-") as scratch:
            env = {**os.environ, "TMPDIR": scratch}
            pip = subprocess.run(command, env=env, capture_output=True, text=True, errors="replace")
        if pip.returncode != 0:
            cause = _explain(pip.stderr, wanted, tags)
            if not dependencies and re.search(r"\(from versions: \d", pip.stderr):
                refusal.write_text(cause)  # the index answered, with other versions only
            raise CannotRun(cause)

    return ensure_folder(folder, install)


@cache
def tags_of(python: Path) -> _Tags:
    command = [os.fspath(python), "-E", "-S", "-c", _DESCRIBE]
    try:
        answer = subprocess.run(command, capture_output=True, check=True, timeout=60, cwd="/")
        return _Tags(*json.loads(answer.stdout))
    except (OSError, subprocess.SubprocessError, ValueError) as error:
        raise CannotRun(
            f"Cannot tell which wheels suit {python}: it is not a working Python on glibc."
        ) from error


def _explain(pip_errors: str, wanted: str, tags: _Tags) -> str:
    # With no network, pip too ends on "No matching distribution", so look for that cause first.
    if "Retrying" in pip_errors or "Could not fetch URL" in pip_errors:
        return f"Could not download {wanted}: pip cannot reach its index. Check the network."
    if "No matching distribution" in pip_errors:
        python = f"{tags.version[0]}.{tags.version[1:]}"
        return f"There is no wheel of {wanted} for Python {python} on {tags.machine}."
    lines = pip_errors.strip().splitlines() or ["it gave no reason"]
    cause = next((line for line in lines if line.startswith("ERROR")), lines[-1])
    return f"pip could not install {wanted}: {cause}"
