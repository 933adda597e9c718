"""Environments and single packages from conda-forge, with no conda installed."""

from __future__ import annotations

import os
import platform
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import CannotRun
from .cache import cache_root, digest, ensure_folder, is_complete, locked
from .progress import announce, progress

if TYPE_CHECKING:
    from rattler import Client, RepoDataRecord
    from rattler.install import InstallerReporter

CHANNEL_VARIABLE = "CAFFE_FAULTS_CONDA_CHANNEL"
_UNPACKED = 4  # about how many times larger than its download an environment is


@dataclass(frozen=True)
class Environment:
    """What to install. Every entry is a conda match spec, except in `omit`."""

    name: str
    specs: tuple[str, ...] = ()  # solved together, with their dependencies
    alone: tuple[str, ...] = ()  # added without their dependencies
    omit: tuple[str, ...] = ()  # names left out, along with whatever only they need
    glibc: str | None = field(default=None, repr=False)  # to solve for, if not the system's

    @property
    def prefix(self) -> Path:
        return cache_root() / "conda" / f"{self.name}-{digest(repr(self), platform.machine())}"


def ensure_environment(
    environment: Environment, offline: bool, finish: Callable[[Path], None] | None = None
) -> Path:
    """The environment's prefix. On first use it is installed, then passed to `finish`."""
    if offline and not is_complete(environment.prefix):
        raise CannotRun(
            f"{environment.name} from conda-forge is not in {cache_root()}, and --offline forbids "
            "downloading it. Run `caffe-faults build` for this build once with a network."
        )

    def fill(prefix: Path) -> None:
        _install(environment, prefix)
        if finish:
            finish(prefix)

    return ensure_folder(environment.prefix, fill)


def ensure_package(spec: str, offline: bool) -> Path:
    """A prefix that holds the newest package matching `spec`, without its dependencies."""
    name = "-".join(re.findall(r"\w+(?:\.\w+)*", spec))
    return ensure_environment(Environment(name[:60], alone=(spec,)), offline)


def _install(environment: Environment, prefix: Path) -> None:
    import asyncio

    try:
        import rattler
    except ImportError as error:  # it has no wheel for older ARM systems, so is optional on ARM
        raise CannotRun(
            f"Getting {environment.name} from conda-forge needs `pip install py-rattler`."
        ) from error

    packages = cache_root() / "conda" / "packages"
    with _explained(environment):
        client = rattler.Client.default_client(max_retries=2)
        records = asyncio.run(_select(environment, client))
        with locked(packages):
            megabytes = _prepare(environment, records, packages)
            with progress("Downloading (MB)", megabytes) as reach:
                installing = rattler.install(
                    records,
                    prefix,
                    cache_dir=packages,
                    client=client,
                    # A few at a time, since an interruption loses those that are under way.
                    config=rattler.Config.from_toml("concurrency.downloads = 4"),
                    show_progress=False,
                    reporter=_reporter(lambda done: reach(min(done, megabytes))),
                )
                asyncio.run(installing)


def _prepare(environment: Environment, records: list[RepoDataRecord], packages: Path) -> int:
    """Says what there is to download, and returns its megabytes."""
    for interrupted in packages.glob(".*/"):
        shutil.rmtree(interrupted, ignore_errors=True)
    new = [r for r in records if not (packages / f"{r.name.source}-{r.version}-{r.build}").exists()]
    megabytes = sum(record.size or 0 for record in new) // 10**6
    announce(_plan(environment, len(records), new, megabytes))
    _expect_room(environment, megabytes * _UNPACKED)
    return megabytes


def _plan(environment: Environment, count: int, new: list[RepoDataRecord], megabytes: int) -> str:
    largest = sorted(new, key=lambda record: -(record.size or 0))[:4]
    names = ", ".join(f"{record.name.source} {record.version}" for record in largest)
    more = f" and {len(new) - len(largest)} more" if len(new) > len(largest) else ""
    kept = f" {count - len(new)} of its {count} packages are here already." * (len(new) < count)
    download = f" Downloading {max(megabytes, 1)} MB: {names}{more}." if new else ""
    return f"Getting {environment.name} from conda-forge (first use only).{kept}{download}"


def _expect_room(environment: Environment, megabytes: int) -> None:
    free = shutil.disk_usage(cache_root()).free // 10**6
    if free < megabytes:
        raise CannotRun(
            f"{environment.name} from conda-forge needs about {megabytes} MB, and the disk of "
            f"{cache_root()} has {free} MB free. Make room, or set CAFFE_FAULTS_CACHE to a folder "
            "on another disk."
        )


async def _select(environment: Environment, client: Client) -> list[RepoDataRecord]:
    import rattler

    channels = [os.environ.get(CHANNEL_VARIABLE) or "conda-forge"]
    gateway = rattler.Gateway(cache_dir=cache_root() / "conda" / "index", client=client)
    records = []
    if environment.specs:
        libc = rattler.Override.string(environment.glibc) if environment.glibc else None
        solution = await rattler.solve(
            channels,
            environment.specs,
            gateway=gateway,
            virtual_packages=rattler.VirtualPackage.detect(
                rattler.VirtualPackageOverrides(libc=libc)
            ),
        )
        records = _without_omitted(solution, environment)
    for spec in environment.alone:
        # Parsed here, because the gateway refuses the short forms that conda accepts.
        wanted = [rattler.MatchSpec(spec)]
        found = await gateway.query(
            channels, [rattler.Subdir.current(), "noarch"], wanted, recursive=False
        )
        matches = [record for subdir in found for record in subdir]
        if not matches:
            raise CannotRun(f"conda-forge has no package '{spec}' for {platform.machine()}.")
        records.append(max(matches, key=lambda record: (record.version, record.build_number)))
    return records


def _without_omitted(
    solution: list[RepoDataRecord], environment: Environment
) -> list[RepoDataRecord]:
    from rattler import MatchSpec

    unvisited = {record.name.normalized: record for record in solution}
    wanted, kept = list(environment.specs), []
    while wanted:
        name = str(MatchSpec(wanted.pop()).name.normalized)
        if name in unvisited and name not in environment.omit:
            kept.append(unvisited.pop(name))
            wanted += kept[-1].depends
    return kept


def _reporter(reach: Callable[[int], None]) -> InstallerReporter:
    from rattler.install import InstallerReporter

    received: dict[int, int] = {}

    class Reporter(InstallerReporter):
        """The first two pass on a package's number, by which the last knows it."""

        def on_populate_cache_start(self, operation: int, package_name: str) -> int:
            return operation

        def on_download_start(self, cache_entry: int) -> int:
            return cache_entry

        def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
            received[download_idx] = progress
            reach(sum(received.copy().values()) // 10**6)

    return Reporter()  # type: ignore[abstract]  # the other callbacks default to nothing


@contextmanager
def _explained(environment: Environment) -> Iterator[None]:
    from rattler import exceptions

    try:
        yield
    except (exceptions.InvalidMatchSpecError, exceptions.SolverError) as error:
        raise CannotRun(f"conda-forge cannot supply {environment.name}: {error}") from error
    except (
        exceptions.FetchRepoDataError,
        exceptions.GatewayError,
        exceptions.InstallerError,
        exceptions.InvalidChannelError,
        exceptions.IoError,
    ) as error:
        cause = " ".join(str(error).split())[:300]
        raise CannotRun(
            f"Could not get {environment.name} from conda-forge: {cause}\n"
            f"Check the network and the free disk space, set {CHANNEL_VARIABLE} to a mirror of "
            "the channel, or name a Caffe you already have with --caffe."
        ) from error
