"""The environment in which a user's own command has a target's `python`, `caffe` and tools."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from ..builds.cache import cache_root, digest, ensure_folder
from .locate import Located
from .running.runner import Tool

# Caffe's, in a folder that holds other programs too.
_DATA_TOOLS = (
    *("compute_image_mean*", "convert_imageset*", "convert_cifar_data*", "convert_mnist_*"),
    *("extract_features*", "upgrade_*_proto_*"),
)
_NO_TOOL = "caffe-faults: This target has no caffe tool that uses the same libcaffe as its pycaffe."


def command_environment(
    located: Located, tool: Tool | None, given: Mapping[str, str]
) -> dict[str, str]:
    """`given`, with the target in front. Unlike our own runs, it fixes no setting of Caffe's."""
    env = dict(given)
    if located.kind == "managed":  # another Caffe must not take its place
        env.pop("PYTHONHOME", None)
        entries = env.get("PYTHONPATH", "").split(os.pathsep)
        if others := [each for each in entries if each and _holds_pycaffe(each)]:
            env["PYTHONPATH"] = os.pathsep.join(each for each in entries if each not in others)
    env.setdefault("PATH", os.defpath)
    # The interpreter's own folder would hide the user's compiler, curl and much else.
    programs = _programs_folder(located.installation.python, tool)
    for name, value in (located.installation.env | {"PATH": str(programs)}).items():
        extends = name.endswith("PATH") and env.get(name)
        env[name] = value + os.pathsep + env[name] if extends else value
    return env


def _holds_pycaffe(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, "caffe", "pycaffe.py"))


def _programs_folder(python: Path, tool: Tool | None) -> Path:
    """Of links, or of scripts where a link would not do."""
    real_name = python.resolve().name
    names = {"python", "python2" if real_name.startswith("python2") else "python3", real_name}
    # A virtual environment is known by the path that its interpreter is started with.
    as_given = (python.parent.parent / "pyvenv.cfg").exists() or not real_name.startswith("python")
    launcher = f'exec {shlex.quote(str(python))} "$@"' if as_given else python
    programs: dict[str, Path | str] = {n: launcher for n in names if n.startswith("python")}
    if tool:
        patterns = ("*",) if tool.program.parent.name == "tools" else _DATA_TOOLS
        beside = sorted(path for each in patterns for path in tool.program.parent.glob(each))
        for path in (path for path in beside if path.is_file() and os.access(path, os.X_OK)):
            programs |= dict.fromkeys([path.name, path.name.removesuffix(".bin")], path)
    programs["caffe"] = _tool_launcher(tool)

    def fill(folder: Path) -> None:
        for name, program in programs.items():
            if isinstance(program, Path):
                (folder / name).symlink_to(program)
            else:
                (folder / name).write_bytes(os.fsencode(f"#!/bin/sh\n{program}\n"))
                (folder / name).chmod(0o755)

    return ensure_folder(cache_root() / "commands" / digest(repr(sorted(programs.items()))), fill)


def _tool_launcher(tool: Tool | None) -> Path | str:
    if not tool:  # or one further along PATH would run in its place
        return f"echo {shlex.quote(_NO_TOOL)} >&2; exit 2"
    if not tool.packages:
        return tool.program
    packages, program = map(shlex.quote, (os.pathsep.join(tool.packages), str(tool.program)))
    return f'PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}"{packages} exec {program} "$@"'
