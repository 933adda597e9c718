"""From sources to a tree laid out like Make's: python/caffe, build/lib, build/tools."""

import platform
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...errors import CannotRun
from ..cache import cache_root, digest, ensure_folder, is_complete
from ..installation import BuildOptions, Installation
from ..progress import announce
from . import portability, pycaffe
from .commands import CommandFailed
from .conda_toolchain import ensure_conda_toolchain, has_what_is_missing
from .debian_source import ensure_debian_source
from .failure import failed_build, unfit
from .flavour import Flavour, PythonKit
from .interpreter import older_python
from .making import make
from .sources import Sources, caffe_version
from .system import compiler_name, find_system, release
from .toolchain import CannotServe, Origin, Toolchain, allowed_origins, managed_installation
from .units import GENERATED


def source_tree(options: BuildOptions) -> Path:
    """The Caffe checkout that `options` builds. Debian's is shared: copy it before changing it."""
    return options.source_tree or ensure_debian_source(options)


def ensure_tree(flavour: Flavour, options: BuildOptions) -> Path:
    """The built tree. It is named by its inputs, so any change to them makes a new one."""
    defines = (*flavour.defines, *options.defines)
    flavour = replace(flavour, defines=defines, python=flavour.python or _given_python(options))
    checkout = source_tree(options)
    sources, version = _sources(checkout, flavour), caffe_version(checkout)
    inputs = digest(
        sources.digest(sources.files),
        # The overlay counts by its content: where the harness is installed does not matter.
        repr(flavour).replace(repr(flavour.overlay), ""),
        version,
        "fork" if options.source_tree else "stock",
        *(module.read_bytes() for module in sorted(Path(__file__).parent.glob("*.py"))),
    )

    def folder(origin: Origin) -> Path:
        machine = (compiler_name(), release()) if origin == "system" else (platform.machine(),)
        return cache_root() / "builds" / f"{flavour.name}-{digest(inputs, origin, *machine)}"

    def fill(origin: Origin, tree: Path) -> None:
        own = sources.copy()
        try:
            toolchain, kit = _toolchain(origin, own, options), flavour.python
            if not (kit or options.source_tree):
                kit = older_python(toolchain, options.offline)
            make(tree, own, version, replace(flavour, python=kit), toolchain, options.offline)
        except CommandFailed as failure:
            if origin != origins[-1] and has_what_is_missing(failure.output):
                raise unfit(origin, failure) from failure
            raise failed_build(
                failure, flavour, origin, tree.with_name(f"{tree.name}.log")
            ) from failure

    origins = [each for each in allowed_origins() if is_complete(folder(each))][:1]
    origins = origins or list(allowed_origins())
    refusals = []
    for origin in origins:
        try:
            return ensure_folder(folder(origin), partial(fill, origin))
        except CannotServe as refusal:
            refusals.append(str(refusal))
            if origin != origins[-1]:
                announce(f"{refusals[-1].splitlines()[0]} Using conda-forge's instead.")
    raise CannotServe("\n".join(reversed(refusals)))


def ensure_installation(flavour: Flavour, options: BuildOptions) -> Installation:
    installation = managed_installation(ensure_tree(flavour, options))
    assert installation
    return installation


def _sources(checkout: Path, flavour: Flavour) -> Sources:
    sources = Sources.of_caffe(checkout)
    sources.files |= pycaffe.mended(sources.files, "python/caffe/")
    sources.translate(flavour.translate)
    sources.add_folder(portability.HEADERS, GENERATED)
    if flavour.overlay:
        sources.add_folder(flavour.overlay, "overlay")
    return sources


def _toolchain(origin: Origin, sources: Sources, options: BuildOptions) -> Toolchain:
    if origin == "system":
        return find_system()
    code = sources.matching("include/*", "src/*", "tools/*.cpp", "python/*.cpp")
    return ensure_conda_toolchain(options.offline, (sources.files[path] for path in code))


def _given_python(options: BuildOptions) -> PythonKit | None:
    if not options.python:
        return None
    found = shutil.which(options.python.expanduser()) or shutil.which(options.python.absolute())
    if not found:
        raise CannotRun(f"--python {options.python} is not an executable.")
    return PythonKit(Path(found).absolute())
