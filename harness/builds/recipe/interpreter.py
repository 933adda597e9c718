"""The interpreter that pycaffe is built for, and the packages that pycaffe imports."""

import json
import os
import platform
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from ...errors import CannotRun
from ..conda_forge import Environment, ensure_environment, ensure_package
from ..progress import announce
from ..wheels import ensure_wheels, tags_of
from .commands import CommandFailed, run
from .flavour import PythonKit
from .system import install_command, missing_packages
from .toolchain import CannotServe, Toolchain, allowed_origins

SYSTEM_PYTHON = Path(Toolchain.python)

_DESCRIBE = """
import json, os, sys, sysconfig
def imports(*names):
    try:
        return bool([__import__(name) for name in names])
    except Exception:
        return False
has_packages = imports("numpy", "scipy.ndimage", "skimage.io", "google.protobuf", "six")
config = sysconfig.get_config_var
name = "libpython%s.so" % (config("LDVERSION") or config("VERSION"))
folders = [config("LIBDIR"), os.path.join(config("LIBDIR"), config("MULTIARCH") or "")]
libraries = [os.path.join(folder, name) for folder in folders]
print(json.dumps({
    "version": sys.version_info[:2],
    "include": config("INCLUDEPY"),
    "library": ([path for path in libraries if os.path.exists(path)] + [None])[0],
    "numpy_include": sys.modules["numpy"].get_include() if has_packages else None,
    "has_cv2": imports("cv2"),
}))
"""
# The last releases for Python 2.7. pip cannot work out that interpreter's dependencies.
_PYTHON_2_WHEELS = (
    "numpy==1.16.6",
    "scipy==1.2.3",
    "scikit-image==0.14.5",
    "Pillow==6.2.2",
    "PyWavelets==1.0.3",
    "protobuf==3.17.3",
    "six==1.16.0",
)
# The last for 3.8. Where an index does not say which Python a release needs, pip takes later ones.
_PYTHON_38_LIMITS = (
    "imageio<2.36",
    "lazy_loader<0.5",
    "networkx<3.2",
    "packaging<25",
    "tifffile<2023.8",
)
# Later releases need NumPy 2, and 5.0 has no groupRectangles.
_OPENCV_WHEEL = "opencv-python-headless<4.11"
# The wheel for Python 2.7 expects the system to have GLib, which a server may not.
_GLIB = Environment("glib", ("libglib 2.80.*",))
_GLIB_LIBRARIES = ("libglib-2.0.so.0", "libgthread-2.0.so.0", "libiconv.so.2", "libpcre2-8.so.0")
_SYSTEM_PACKAGES = [f"python3-{name}" for name in ("numpy", "protobuf", "scipy", "six", "skimage")]


@dataclass(frozen=True)
class Interpreter:
    kit: PythonKit
    version: tuple[int, int]
    include: Path
    library: Path | None
    boost_library: Path | None
    numpy_include: Path | None  # None unless it has all that pycaffe imports
    has_cv2: bool


def choose_interpreter(given: PythonKit | None, toolchain: Toolchain, offline: bool) -> Interpreter:
    """The one that the user or the flavour gave, or else the toolchain's own."""
    try:
        python = describe(given or PythonKit(Path(toolchain.python)), toolchain)
    except CannotRun as error:
        raise (error if given else missing_packages(["python3-dev"])) from None
    major, minor = python.version
    missing = [] if python.boost_library else ["libboost-python-dev"]
    if not (python.library and (python.include / "Python.h").exists()):
        missing.append(f"python{major}.{minor}-dev")
        if given:
            raise CannotRun(
                f"{given.executable} lacks Python.h or a shared libpython. Install them "
                f"({missing[-1]} on Debian or Ubuntu), or leave out --python."
            )
    if missing and given and "conda-forge" in allowed_origins():
        kit = _with_own_boost(given, python.version, offline)
        return replace(python, kit=kit, boost_library=kit.boost_library)
    if missing:
        raise missing_packages(missing)
    return python


def _with_own_boost(kit: PythonKit, version: tuple[int, int], offline: bool) -> PythonKit:
    """Boost.Python is compiled for one version of Python, and the toolchain's is for another."""
    boost, tag = "1.85.0" if version < (3, 13) else "1.88.0", "{}{}".format(*version)
    prefix = ensure_package(f"libboost-python {boost} py{tag}*", offline)
    include = ensure_package(f"libboost-headers {boost}", offline) / "include"
    library = prefix / "lib" / f"libboost_python{tag}.so.{boost}"
    return replace(kit, boost_include=include, boost_library=library)


def older_python(toolchain: Toolchain, offline: bool) -> PythonKit | None:
    """conda-forge's 3.8, where the toolchain's is too new for the wheels that cases lay over it."""
    own = Path(toolchain.python)
    if platform.machine() != "x86_64" or not own.exists() or int(tags_of(own).version[1:]) <= 9:
        return None
    try:
        prefix = ensure_environment(Environment("python3.8", ("python 3.8.*",)), offline)
        return _with_own_boost(PythonKit(prefix / "bin" / "python"), (3, 8), offline)
    except CannotRun as error:
        announce(f"Building for {own}, on which a few cases skip. {str(error).splitlines()[0]}")
        return None


def describe(kit: PythonKit, toolchain: Toolchain) -> Interpreter:
    job = f"use {kit.executable} as the interpreter for pycaffe"
    try:
        answer = run(job, [kit.executable, "-E", "-s", "-c", _DESCRIBE], cwd=Path("/"))
        facts = json.loads(answer.splitlines()[-1])
    except (CommandFailed, IndexError, ValueError) as error:
        raise CannotRun(f"Could not {job}: it is not a working Python.") from error
    major, minor = facts["version"]
    boost_names = [f"boost_python{major}{minor}", f"boost_python-py{major}{minor}"]
    return Interpreter(
        kit=kit,
        version=(major, minor),
        include=Path(facts["include"]),
        library=Path(facts["library"]) if facts["library"] else None,
        boost_library=kit.boost_library or toolchain.find_library(boost_names),
        numpy_include=Path(facts["numpy_include"]) if facts["numpy_include"] else None,
        has_cv2=facts["has_cv2"],
    )


def supply_packages(
    python: Interpreter, protoc_version: tuple[int, ...], folder: Path, offline: bool
) -> Path:
    """Link the packages that `python` lacks into `folder`. Return NumPy's include folder."""
    executable = python.kit.executable
    if not python.numpy_include:
        requirements = _requirements(python.version, protoc_version)
        try:
            wheels = ensure_wheels(executable, requirements, offline, python.version >= (3, 0))
        except CannotRun as error:  # as on JetPack 4: scikit-image has no arm64 wheel for 3.6
            if executable != SYSTEM_PYTHON:
                raise
            instead = f"The system's packages do as well:\n  {install_command(_SYSTEM_PACKAGES)}"
            raise CannotServe(f"{error}\n{instead}") from error
        _link(wheels, folder)
        _adapt_protobuf(folder / "google", python.version)
    if not (python.numpy_include and python.has_cv2):
        _supply_cv2(executable, folder, offline)
    return python.numpy_include or next(folder.glob("numpy/*core/include")).resolve()


def _supply_cv2(executable: Path, folder: Path, offline: bool) -> None:
    """A wheel that does not suit this NumPy is left out: pycaffe itself needs no cv2."""
    wheel = ensure_wheels(executable, [_OPENCV_WHEEL], offline, dependencies=False)
    # cv2's loader fails if it is reached through a symbolic link.
    shutil.copytree(wheel, folder, copy_function=_share_file, dirs_exist_ok=True)
    if "libgthread" in (error := _cv2_error(executable, folder)):
        glib = ensure_environment(_GLIB, offline) / "lib"
        for name in _GLIB_LIBRARIES:
            (folder / "cv2" / ".libs" / name).symlink_to(glib / name)
        error = _cv2_error(executable, folder)
    if error:
        shutil.rmtree(folder / "cv2")
        announce(
            f"The cv2 wheel does not import in {executable} ({error}). "
            "Cases that need cv2 are skipped until it has its own, such as python3-opencv."
        )


def _cv2_error(executable: Path, folder: Path) -> str:
    try:
        run("import cv2", [executable, "-BEs", "-c", "import cv2"], cwd=folder)
    except CommandFailed as failure:
        return failure.output.splitlines()[-1]
    return ""


def _requirements(python: tuple[int, int], protoc: tuple[int, ...]) -> tuple[str, ...]:
    if python < (3, 0):
        return _PYTHON_2_WHEELS
    return (
        "numpy<2" if python < (3, 13) else "numpy",
        "scipy",
        "scikit-image",
        "six",
        # Runtime 4 refuses code from an older protoc, and runtime 3 code from a newer one.
        "protobuf>=4.21,<5" if protoc >= (3, 20) else "protobuf<3.21",
        *(_PYTHON_38_LIMITS if python == (3, 8) else ()),
    )


def _adapt_protobuf(package: Path, python: tuple[int, int]) -> None:
    # Inside the `caffe` tool, the C++ extension of runtime 3 binds to the system's libprotobuf
    # and crashes. Without this switch, the runtime is pure Python.
    for switch in package.glob("protobuf/internal/_api_implementation*.so"):
        switch.unlink(missing_ok=True)
    if python < (3, 0):  # the wheel relies on a .pth file, which PYTHONPATH ignores
        (package / "__init__.py").touch()


def _link(wheels: Path, folder: Path) -> None:
    for entry in wheels.iterdir():
        if entry.name not in ("bin", ".complete") and not (folder / entry.name).exists():
            (folder / entry.name).symlink_to(entry)


def _share_file(source: str, copy: str) -> None:
    try:
        os.link(source, copy)
    except OSError:
        shutil.copy2(source, copy)
