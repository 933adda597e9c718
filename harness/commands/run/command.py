"""`caffe-faults run`: pytest on the installed catalogue."""

import argparse
import os
import re

import pytest

from .. import options
from ..spellings import spelt_in_full
from ..statuses import BISECT_ABORT, BISECT_SKIP
from .session import RunSession


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_options(parser, options.RUN)
    parser.epilog = (
        "-v lists every fault, skip and note, with the logs of failures. -n N sets the number of "
        "workers (default: one for each core). Other options, such as -k, go to pytest."
    )


def main(args: argparse.Namespace) -> int:
    os.environ.pop("PYTEST_XDIST_WORKER", None)  # whoever started it, this session is no worker
    words, session = _pytest_arguments(args.argv), RunSession()
    status = int(pytest.main(words, [session]))
    if session.workers_wanted:
        workers = ["-nauto", f"--maxprocesses={session.workers_wanted}"]
        status = int(pytest.main([*workers, *words], [RunSession()]))
    if args.bisect:
        return status if status in (0, 1, BISECT_SKIP) else BISECT_ABORT
    return status if status in (0, 1) else 2


def _pytest_arguments(argv: list[str]) -> list[str]:
    # The settings of whatever project the user stands in have no bearing on the catalogue.
    fixed = ["-q", f"--config-file={os.devnull}", "--noconftest", "-p", "no:cacheprovider"]
    fixed += ["--capture=no"]  # a case prints nothing but the progress of a first download
    fixed += ["-Wignore::pytest.PytestAssertRewriteWarning"]  # our package is imported already
    fixed += ["-o", "python_files=", "-o", "junit_suite_name=caffe-faults"]
    # They would add a time limit, leave a folder behind, and send codes to the terminal.
    fixed += ["-pno:timeout", "-pno:tmpdir", "-pno:terminalprogress"]
    if "PYTEST_DISABLE_PLUGIN_AUTOLOAD" in os.environ:
        fixed += ["-p", "caffe_faults", "-p", "xdist"]
    names = {word.partition("=")[0] for word in argv}
    if "--tx" in names:
        fixed += [] if names & {"--dist", "-d"} else ["--dist=each"]
        argv = _attach_paths(argv)
    return [*fixed, "--pyargs", "caffe_faults.cases", *spelt_in_full(argv)]


def _attach_paths(argv: list[str]) -> list[str]:
    """xdist refuses to send a remote worker any word that is a path here. --option=path is not."""
    words: list[str] = []
    for word in argv:
        if words and re.fullmatch(r"--[\w-]+", words[-1]) and os.path.exists(word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words
