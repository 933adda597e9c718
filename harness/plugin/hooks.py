"""The plugin's entry point. It does nothing in a session with no cases and no `caffe_job`."""

import argparse
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from ..builds.eviction import trim_if_grown
from ..catalogue.experiment.job import Job
from ..catalogue.loading import built_in_folder, case_files, own_case_files
from ..commands import spellings
from ..commands.statuses import BISECT_ABORT
from ..errors import CannotRun, path_errors_explained
from ..reports.streams import visible
from .paths import check_paths

# A session that is given one of these must not pass for want of anything to apply it to.
_NEVER_IDLE = ("require_gpu", "json", "html", "baseline", "save_baseline", "bisect")


def pytest_addoption(parser: pytest.Parser) -> None:
    spellings.add_options(parser)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None]:
    yield  # now the project has added its own options
    if free := spellings.free_flags(parser, args):
        in_full = spellings.spelt_in_full(args, free)
        if free & spellings.UNMISTAKABLE.keys() or _is_for_us(early_config, parser, in_full):
            args[:] = in_full
    # pytest empties --debug's file before it configures anything.
    if early_config.known_args_namespace.debug and "PYTEST_XDIST_WORKER" not in os.environ:
        parsed = parser.parse_known_args(args)
        try:
            with path_errors_explained():
                if files := _case_files(early_config, parsed, _places(early_config, parsed)):
                    check_paths(early_config, parsed, files)
        except CannotRun as error:
            raise pytest.UsageError(visible(str(error))) from None


def pytest_configure(config: pytest.Config) -> None:
    try:
        with path_errors_explained():
            files = _case_files(config, config.option, config.args)
            if files and not config.option.help:
                from .session import register

                config.args += map(str, config.option.caffe_faults_cases or [])
                register(config, files)
            elif any(getattr(config.option, f"caffe_faults_{name}") for name in _NEVER_IDLE):
                from .fixture.serving import serving

                serving(config)
    except CannotRun as error:
        pytest.exit(visible(str(error)), BISECT_ABORT if config.option.caffe_faults_bisect else 2)


def pytest_unconfigure() -> None:
    trim_if_grown()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> int | None:
    from ..machine.limits import worker_count

    ours = _given_files(config, config.args) and "PYTEST_XDIST_AUTO_NUM_WORKERS" not in os.environ
    return worker_count() if ours else None


@pytest.fixture
def caffe_job(request: pytest.FixtureRequest, _caffe_faults_place: Any) -> Iterator[Job]:
    """A scratch folder, ways to run Caffe in it, and checks, on each target and device."""
    from .fixture.serving import serving

    yield from serving(request.config).job_for(request.node, _caffe_faults_place)


@pytest.fixture
def _caffe_faults_place(request: pytest.FixtureRequest) -> Any:
    """Parametrized in place of `caffe_job`, which may be a project's own fixture of that name."""
    return getattr(request, "param", None)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "_caffe_faults_place" in metafunc.fixturenames:
        from .fixture.serving import serving

        serving(metafunc.config).parametrize(metafunc)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    if sent := getattr(node, "workeroutput", {}).get("caffe_job"):
        from .fixture.summary import summary_of

        summary_of(node.config).add_worker(sent)


def _is_for_us(config: pytest.Config, parser: pytest.Parser, args: list[str]) -> bool:
    parsed = parser.parse_known_args(args)
    own = map(str, parsed.caffe_faults_cases or [])
    return bool(parsed.caffe_faults_caffe or _given_files(config, [*_places(config, parsed), *own]))


def _places(config: pytest.Config, parsed: argparse.Namespace) -> Sequence[str]:
    """What pytest will collect, before it has decided that."""
    usual = [str(config.rootpath / path) for path in config.getini("testpaths")]
    return parsed.file_or_dir or usual or ["."]


def _case_files(
    config: pytest.Config, parsed: argparse.Namespace, places: Sequence[str]
) -> list[Path]:
    return [*_given_files(config, places), *own_case_files(parsed.caffe_faults_cases or [])]


def _given_files(config: pytest.Config, places: Sequence[str]) -> list[Path]:
    files = []
    for name in places:
        place = config.invocation_params.dir / name.partition("::")[0]
        with suppress(OSError):  # pytest says what is wrong with its own arguments
            files += case_files(built_in_folder() if name == "caffe_faults.cases" else place)
    return files
