"""Downloads that cases declare, so that `build` can fetch them for later offline runs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Download:
    """A package that a case lays over the target. Declare it at the top level of case.py."""

    fetch: Callable[[Path, bool], Path]  # (the target's interpreter, offline) -> its folder
    suits: Callable[[Path], bool] = lambda _: True  # whether that interpreter has a use for it


def wheel(requirement: str, minors: range | None = None) -> Download:
    """A wheel for the target's interpreter, without its dependencies. It fits Python 3.`minors`."""

    def fetch(python: Path, offline: bool) -> Path:
        from ..builds.wheels import ensure_wheel

        return ensure_wheel(python, requirement, offline)

    def suits(python: Path) -> bool:
        from ..builds.wheels import tags_of

        return not minors or tags_of(python).version in [f"3{minor}" for minor in minors]

    return Download(fetch, suits)


def conda_package(spec: str, suits: Callable[[Path], bool]) -> Download:
    """A package from conda-forge, without its dependencies."""

    def fetch(_: Path, offline: bool) -> Path:
        from ..builds.conda_forge import ensure_package

        return ensure_package(spec, offline)

    return Download(fetch, suits)
