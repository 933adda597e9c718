"""What a session reads and writes, with what pytest and its other plugins write."""

import argparse
import os
from pathlib import Path

import pytest

from ..commands import options, spellings
from ..errors import CannotRun
from ..reports.files import streams_to
from ..reports.outputs import EmptiedFolder, OutputFile

# Their flags, and where each keeps its value.
_OTHERS_FILES = {
    "junitxml": "xmlpath",
    "debug": "debug",
    "report-log": "report_log",
    "html (pytest-html)": "htmlpath",
    "json-report-file": "json_report_file",
}


def check_paths(config: pytest.Config, parsed: argparse.Namespace, case_files: list[Path]) -> None:
    args = spellings.read_options(parsed)
    theirs = {flag: getattr(parsed, name, None) for flag, name in _OTHERS_FILES.items()}
    if theirs["junitxml"]:
        theirs["junitxml"] = os.path.abspath(
            os.path.expanduser(os.path.expandvars(theirs["junitxml"]))
        )
    if hasattr(parsed, "log_file"):
        log = parsed.log_file or config.getini("log_file")
        theirs["log-file"] = log and os.path.abspath(log)
    for flag, path in theirs.items():
        if path and os.path.isfile(path) and streams_to(path):  # pytest would empty it
            raise CannotRun(f"--{flag} {path} would overwrite a log in use. Give another name.")
    vars(args).update({flag: OutputFile(path) for flag, path in theirs.items() if path})
    args.basetemp = parsed.basetemp and EmptiedFolder(os.path.abspath(parsed.basetemp))

    outputs = options.checked_outputs(args)
    listed = (str(word)[1:] for word in config.invocation_params.args if str(word)[:1] == "@")
    outputs.spare([*filter(None, [config.inipath]), *map(Path, listed)])
    outputs.spare_reached(path.parent for path in case_files)
