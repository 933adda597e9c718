"""Turns `--caffe T` into an installation, building it where it is a managed one."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..builds import managed
from ..builds.installation import BuildOptions, Installation
from ..errors import CannotRun
from .request import TargetRequest
from .tree import tree_installation

# Looks without importing, so that a broken Caffe is still found, and then refused.
_HAS_CAFFE = """
import os, sys
names = ["caffe/__init__.py", "caffe.py"]
sys.exit(not any(os.path.isfile(os.path.join(p, n)) for p in sys.path if p for n in names))
"""


@dataclass(frozen=True)
class Located:
    label: str
    kind: Literal["managed", "tree", "interpreter"]
    installation: Installation


def locate(request: TargetRequest, options: BuildOptions) -> Located:
    where = request.where or default_target(options)
    label = request.label or where
    if where in managed.NAMES:
        return Located(label, "managed", managed.ensure_build(where, options))
    if options.source_tree:
        raise CannotRun(f"--source-tree needs a managed source build as its target, not {where}.")
    path = Path(os.path.abspath(os.path.expanduser(where)))
    if path.is_dir():
        python = _executable(str(options.python), "--python") if options.python else None
        return Located(label, "tree", tree_installation(path, python))
    python = _executable(where, "The target" if request.where else "CAFFE_ROOT")
    tool = python.with_name("caffe")
    return Located(label, "interpreter", Installation(python, tool if tool.is_file() else None))


def _executable(name: str, role: str) -> Path:
    name = os.path.expanduser(name)
    # Links stay unresolved: a virtual environment's python is one.
    if found := shutil.which(name) or shutil.which(os.path.abspath(name)):
        return Path(os.path.abspath(found))
    problem = "is not an executable" if os.path.exists(name) else "does not exist"
    raise CannotRun(
        f"{role} {name} {problem}. A target is an interpreter that imports caffe, "
        f"a build tree, or one of: {', '.join(managed.NAMES)}."
    )


def default_target(options: BuildOptions) -> str:
    if root := os.environ.get("CAFFE_ROOT"):
        return os.path.abspath(os.path.expanduser(root))
    for python in dict.fromkeys(filter(None, map(shutil.which, ("python", "python3", "python2")))):
        if _has_caffe(python):
            return python
    return managed.default_build_name(options)


def _has_caffe(python: str) -> bool:
    try:
        command = [python, "-c", _HAS_CAFFE]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
