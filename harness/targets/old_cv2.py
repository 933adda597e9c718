"""An OpenCV 2.4 cv2 for a Python 2.7 target: the one that was given, or the system's."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import CannotRun

if TYPE_CHECKING:  # a case imports this file, and `diagnose` reads every case
    from .running.run import Run
    from .target import Target

_SYSTEM_FOLDERS = [
    Path(prefix, "python2.7", packages)
    for prefix in ("/usr/lib", "/usr/lib64", "/usr/local/lib")
    for packages in ("dist-packages", "site-packages")
]
_TARGET_SIDE = Path(__file__).parent.parent / "target_side"
_WANTED = "Give the cv2.so of an OpenCV 2.4 built for Python 2.7, with shared libraries."


@dataclass(frozen=True)
class OldCv2:
    module: Path
    core: Path
    vtable_offset: int  # in `core`: where the first word of every _OutputArray points
    libraries: tuple[Path, ...]  # every file that is mapped once Caffe and it are imported


def module_file(given: Path) -> Path:
    """What --old-cv2 names: the module, or its folder. Refuses what the file alone rules out."""
    module = next(iter(_modules_in(given)), given)
    if not module.is_file():
        raise _refusal(given, "holds no cv2.so" if given.is_dir() else "is not a file")
    try:
        contents = module.read_bytes()
    except OSError as error:
        raise _refusal(module, f"cannot be read ({error.strerror})") from None
    if contents.startswith(b"\x7fELF") and b"PyInit_cv2\0" in contents:
        raise _refusal(module, "is for Python 3, which OpenCV 2.4 never supported")
    if not (contents.startswith(b"\x7fELF") and b"initcv2\0" in contents):
        raise _refusal(module, "is not a cv2 module")
    return module


def takes_old_cv2(target: "Target") -> bool:
    return target.python_version.startswith("2.")


def given_old_cv2(target: "Target") -> OldCv2 | None:
    """Raises CannotRun if --old-cv2 does not fit the target."""
    return _inspect(target, target.options.old_cv2) if target.options.old_cv2 else None


def find_old_cv2(target: "Target") -> OldCv2 | None:
    """The one that was given, or that the target imports, or that the system has."""
    if not takes_old_cv2(target):
        return None
    for module in [target.options.old_cv2] if target.options.old_cv2 else _installed(target):
        with suppress(CannotRun):
            return _inspect(target, module)
    return None


def copy_loaders(folder: Path) -> None:
    """The target's modules that place its core and import it."""
    for name in ("old_cv2.py", "placing.py"):
        shutil.copy(_TARGET_SIDE / name, folder)


def _installed(target: "Target") -> list[Path]:
    loaded = map(Path, target.probe("opencv()").values.get("libraries", ()))
    own = [path for path in loaded if path.match("cv2*.so")]
    # A managed build's runs are not given the user's PYTHONPATH.
    listed = map(os.path.abspath, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    folders = [*map(Path, listed), *_SYSTEM_FOLDERS]
    return own + [module for folder in folders for module in _modules_in(folder)]


def _modules_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("cv2*.so"))  # Debian puts the architecture in the name


def _inspect(target: "Target", module: Path) -> OldCv2:
    python = f"Python {target.python_version}"
    if not takes_old_cv2(target):
        fix = "Use --caffe source-py27, or your own Python 2.7 build."
        raise _refusal(module, f"is for Python 2, and {target.label} runs {python}", fix)
    run = _describe(target, module)
    if not run.ok:
        raise _refusal(module, f"does not import in {target.label}'s {python} ({run.ending})")
    if "core" not in run.values:
        raise _refusal(module, f"is OpenCV {run['version']}, not 2.4")
    core = Path(run["core"]).resolve()
    if not core.name.startswith("libopencv_core.so.2.4"):
        raise _refusal(module, f"has its core in {core.name}, not in a libopencv_core.so.2.4")
    return OldCv2(module, core, run["vtable_offset"], tuple(map(Path, run["libraries"])))


@cache
def _describe(target: "Target", module: Path) -> "Run":
    script = (
        "import caffe, launch, measure, old_cv2\n"
        f"measure.report(**old_cv2.describe({os.fsencode(module)!r}))\n"
        "measure.report(libraries=launch.mapped_files())\n"
    )
    return target.ask(script, "old_cv2")


def _refusal(path: Path, problem: str, fix: str = _WANTED) -> CannotRun:
    return CannotRun(f"--old-cv2 {path} {problem}. {fix}")
