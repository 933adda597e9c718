"""The compiler and libraries with which a case builds a program of its own for a target."""

import os
import shutil
from functools import cache
from typing import TYPE_CHECKING

from ..builds.recipe.toolchain import ORIGIN_VARIABLE, Toolchain, toolchain_of
from ..errors import CannotRun

if TYPE_CHECKING:  # a case imports this file, and `diagnose` reads every case
    from .target import Target

_SYSTEM = Toolchain("g++", (), (), "protoc", (), "")


@cache
def toolchain(target: "Target") -> Toolchain:
    """The one that made a managed build. Others get the system's, or conda-forge's in its stead."""
    if made := toolchain_of(target.package.parents[1]):
        return made
    asked_for = os.environ.get(ORIGIN_VARIABLE) == "conda-forge"
    if target.kind != "managed" or (shutil.which("g++") and not asked_for):
        return _SYSTEM
    from ..builds.recipe.conda_toolchain import ensure_conda_toolchain

    try:  # it is too large to download unasked for a few cases
        return ensure_conda_toolchain(target.options.build.offline or not asked_for)
    except CannotRun:
        return _SYSTEM
