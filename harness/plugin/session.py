"""Gives each pytest process its role: running cases, reporting on them, or both."""

from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

import pytest

from ..catalogue.fault import Check
from ..catalogue.loading import read_catalogue
from ..commands.run.session import REPORTING
from ..errors import CannotRun
from ..machine.termination import Termination
from .collection import Collection
from .controller import Controller
from .paths import check_paths
from .reporting import Reporting
from .settings import read_settings

_HAS_CASES = pytest.StashKey[bool]()


def has_cases(config: pytest.Config) -> bool:
    return _HAS_CASES in config.stash


def register(config: pytest.Config, files: list[Path]) -> None:
    config.stash[_HAS_CASES] = True
    is_worker = hasattr(config, "workerinput")
    if not is_worker:
        # --debug's file was checked before pytest opened it.
        check_paths(config, Namespace(**vars(config.option) | {"debug": None}), files)
    settings = read_settings(config)
    catalogue = read_catalogue(files)
    for entry in catalogue.entries.values():
        # It can be listed while it is being written, but a run must not seem to have made it.
        if isinstance(entry, Check) and not entry.has_case:
            raise CannotRun(f"{catalogue.files[entry.id]}: {entry.id} has no case. Add one.")
    session = ExitStack()
    session.enter_context(Termination().as_interrupt())
    config.add_cleanup(session.close)
    has_workers = not is_worker and config.getoption("dist", "no") != "no" and config.option.tx
    if has_workers and not config.option.collectonly:
        source: Collection | Controller = Controller(config, settings)
    else:
        source = Collection(config, settings, catalogue, files)
    config.pluginmanager.register(source)
    if not is_worker and not config.option.collectonly:
        config.pluginmanager.register(Reporting(settings, catalogue, source.news), REPORTING)
