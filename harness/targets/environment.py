"""The environment of a target's processes."""

import os
from collections.abc import Mapping

from .locate import Located

_SEARCH_PATHS = ("PYTHONPATH", "LD_LIBRARY_PATH")
_FIXED = {
    # On Ampere and later, cuDNN would otherwise round convolutions' inputs to 10 bits.
    "NVIDIA_TF32_OVERRIDE": "0",
    # Verdicts are read from the log, and nothing may be written outside the run's folder.
    "GLOG_logtostderr": "1",
    "GLOG_minloglevel": "0",
    "GLOG_log_prefix": "1",
    "GLOG_colorlogtostderr": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
    # Thread pools do not survive a fork, and only slow tiny nets down.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}


def target_environment(located: Located) -> dict[str, str]:
    env = dict(os.environ)
    if located.kind == "managed":
        # These would put the user's own Caffe in front of the build that was asked for.
        env.pop("PYTHONPATH", None)
        env.pop("PYTHONHOME", None)
    for name in _SEARCH_PATHS:
        if env.get(name):  # runs start in other folders
            env[name] = os.pathsep.join(map(os.path.abspath, env[name].split(os.pathsep)))
    for name, value in located.installation.env.items():
        extends = name.endswith("PATH") and env.get(name)
        env[name] = value + os.pathsep + env[name] if extends else value
    return env | _FIXED


def changes_since(before: Mapping[str, str], env: Mapping[str, str]) -> dict[str, str | None]:
    """What to lay over a target's `env`, made when ours was `before`, to follow ours as it is."""
    changes: dict[str, str | None] = {}
    for name in sorted({*before, *os.environ}):
        value = os.environ.get(name)
        if value == before.get(name) or name.startswith(("PYTEST_", "COV_CORE_")):
            continue
        if name in (*_SEARCH_PATHS, "PATH"):
            was, given = _folders(before.get(name)), _folders(env.get(name))
            # The build's own folders stay in front, and those that were kept from it stay out.
            folders = [each for each in given if each not in was]
            folders += [each for each in _folders(value) if each in given or each not in was]
            if folders == given:
                continue
            value = os.pathsep.join(folders) or None
        changes[name] = value
    return changes


def _folders(search_path: str | None) -> list[str]:
    """Without the one that `import cv2` adds for its own libraries."""
    entries = filter(None, (search_path or "").split(os.pathsep))
    return [os.path.abspath(entry) for entry in entries if "/cv2/../" not in entry]
