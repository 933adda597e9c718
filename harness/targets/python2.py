"""Stops a run in which every case would fail for the same reason."""

import shlex

from ..builds.python2 import python_2_line
from ..errors import CannotRun
from .target import Target


def require_working_pycaffe(target: Target) -> None:
    line = not target.python_version.startswith("2.") and python_2_line(target.package)
    if not line:
        return
    tree = shlex.quote(str(target.source_tree or "DIR"))
    raise CannotRun(
        f"This pycaffe works only on Python 2 ({line}), and {target.label} runs it on Python "
        f"{target.python_version}. Run one of these, which build it for Python 2.7:\n"
        f"  caffe-faults run --caffe source-py27 --source-tree {tree}\n"
        f"  caffe-faults run --caffe emulated-gpu --source-tree {tree}"
    )
