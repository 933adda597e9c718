"""The catalogue's forms that are a `caffe train` or `caffe test` job, as requests for `check`."""

import re

from caffe_faults.job.request import JobRequest

# All that Job.train writes after choosing the device.
_TRAINING_SCRIPT = re.compile(
    r"set_mode_cpu\(\)\nsolver = caffe\.get_solver\('(?P<solver>.+)'\)\n"
    r"(?:solver\.net\.copy_from\('(?P<weights>.+)'\)\n)?solver\.solve\((?:'(?P<snapshot>.+)')?\)\n\Z"
)
# A case may write a whole job and then only measure it. One that feeds its net is no such job.
_FEEDS_THE_NET = re.compile(
    r"set_input_arrays|\.data(\[.*\]|\.flat) = |copy_from|restore|caffemodel"
)


def request_of(performed):
    """Its last such run, or None."""
    for command in reversed(performed.job.commands):
        if flags := _flags(command):
            if "iterations" in flags:
                flags["iterations"] = int(flags["iterations"])
            beside = (command.folder,) if command.script else ()  # a script imports from there
            return JobRequest(
                folder=command.folder, python_path=beside + command.python_path, **flags
            )
    return None


def _flags(command):
    if command.script:
        script = (command.folder / command.script).read_text()
        found = _TRAINING_SCRIPT.search(script)
        if not found and not _FEEDS_THE_NET.search(script):
            has_solver = (command.folder / "solver.prototxt").exists()
            return {"solver": "solver.prototxt"} if has_solver else None
        return found and found.groupdict()
    if command.program or command.tool_args[0] not in ("train", "test"):
        return None
    words = [part for word in command.tool_args[1:] for part in word.split("=", 1)]
    return {name.lstrip("-"): value for name, value in zip(words[::2], words[1::2], strict=True)}
