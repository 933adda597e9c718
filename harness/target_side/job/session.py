"""Starts a task in the job's working folder, and carries its answers back."""

import ctypes
import importlib
import json
import os
import random
import re
import sys
import traceback

import caffe
import numpy as np

MYPY = False
if MYPY:
    from typing import Any

_ANSWERS = os.path.abspath("values.json")
# Caffe is compiled, so what it raises, or a Python layer's import does, has our line as its source.
_CALLS_CAFFE = re.compile(r"\._(for|back)ward\b|\b(caffe|solver)\.[\w.]+\(|copy_from|share_with")
_told = {}  # type: dict[str, Any]


def tell(**values):
    # type: (**Any) -> None
    """Writes at once: Caffe may end the process with its next call."""
    _told.update(values)
    # Written over and padded: ext4 sends a file to the disk each time it is truncated.
    answers = os.open(_ANSWERS, os.O_WRONLY | os.O_CREAT, 0o600)
    with os.fdopen(answers, "w") as out:
        out.write(json.dumps(_told).ljust(os.fstat(answers).st_size))


def enter(stage, net=None):
    # type: (str, int | None) -> None
    """Leaves word of what is being tried, and on which of the job's nets."""
    tell(stage=stage, net=net, layer=None)


def seed_python_layers():
    # type: () -> None
    random.seed(1)
    np.random.seed(1)


def loaded_libraries(name):
    # type: (str | tuple[str, ...]) -> list[Any]
    """The libraries in this process whose file names start so."""
    with open("/proc/self/maps") as maps:
        paths = {line.rstrip("\n").split(None, 5)[-1] for line in maps}
    return [ctypes.CDLL(path) for path in paths if os.path.basename(path).startswith(name)]


def native(value):
    # type: (Any) -> Any
    """pycaffe on Python 2 refuses unicode."""
    if isinstance(value, dict):
        return {native(key): native(item) for key, item in value.items()}
    if isinstance(value, list):
        return [native(item) for item in value]
    if sys.version_info[0] == 2 and isinstance(value, type(b"".decode())):
        return value.encode("utf-8")
    return value


def main():
    # type: () -> None
    try:
        kept = perform_task()  # noqa: F841 (destroying a net waits for its prefetching)
    except SystemExit as request:  # with status 0, the task would pass for done
        raise RuntimeError("A Python layer called sys.exit(%r)" % request.code)
    except Exception:
        frames = traceback.extract_tb(sys.exc_info()[2])
        if not any(_CALLS_CAFFE.search(frame[3] or "") for frame in frames):
            tell(own_error=traceback.format_exc())
        raise
    tell(done=True)
    sys.stdout.flush()
    os._exit(0)


def perform_task():
    # type: () -> Any
    with open("task.json") as source:
        given = json.load(source)
    task = native(given)
    module, function = task["call"].rsplit(".", 1)
    call = getattr(importlib.import_module("." + module, __name__.rpartition(".")[0]), function)
    sys.path.extend(task["late_python_path"])
    os.chdir(given["folder"].encode("latin-1"))
    enter("choosing the device")
    for device in reversed(task["gpus"]):
        caffe.set_device(device)
        caffe.set_mode_gpu()
    if not task["gpus"]:
        caffe.set_mode_cpu()  # some forks start in GPU mode
    seed_python_layers()
    return call(task)
