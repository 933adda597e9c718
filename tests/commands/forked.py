"""Runs the command in forks of a process that has imported it, which makes many runs cheap."""

import argparse
import multiprocessing
import os
import sys
import tempfile
from importlib import import_module

from caffe_faults.cli.main import COMMANDS, main

MODULES = {name: f"caffe_faults.commands.{name}.command" for name in COMMANDS}
_LOADED_LATER = ["caffe_faults.plugin.session", "caffe_faults.commands.check.check", "xdist.plugin"]


def run_forked(words, folder):
    """The status, and all that it printed. Its Python layers are in `folder`."""
    server = multiprocessing.get_context("forkserver")
    server.set_forkserver_preload([*MODULES.values(), *_LOADED_LATER, "pytest"])
    with tempfile.NamedTemporaryFile() as printed:
        process = server.Process(target=_become, args=(list(map(str, words)), folder, printed.name))
        process.start()
        process.join()
        return process.exitcode, printed.read().decode(errors="replace")


def arguments(command):
    """The argparse actions that take a value."""

    parser = argparse.ArgumentParser()
    import_module(MODULES[command]).add_arguments(parser)
    return [action for action in parser._actions if action.nargs != 0]


def _become(words, folder, printed):
    os.chdir(folder)
    os.environ.update(PYTHONPATH=str(folder), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    sys.dont_write_bytecode = True
    for descriptor in (1, 2):
        os.dup2(os.open(printed, os.O_WRONLY | os.O_APPEND), descriptor)
    sys.exit(main(words))
