"""Finds pycaffe, the tool and the interpreter of a Make or CMake build tree."""

import os
import re
import shutil
from pathlib import Path

from ..builds.installation import Installation
from ..builds.recipe.toolchain import managed_installation
from ..errors import CannotRun

_BUILD_FOLDERS = ("build", ".", ".build_release", "distribute")


def tree_installation(tree: Path, python: Path | None) -> Installation:
    """`tree` is a source tree built in place, a CMake build folder or an install prefix."""
    if not python and (managed := managed_installation(tree)):
        return managed
    source = Path(_cmake_setting(tree, "CMAKE_HOME_DIRECTORY") or tree)
    package = source / "python" / "caffe"
    if not package.is_dir():
        raise CannotRun(
            f"{tree} is not a Caffe build tree: it has no python/caffe. "
            "Give the folder that Caffe was built in, or an interpreter that imports caffe."
        )
    extension = next((path for path in package.glob("_caffe*.so") if path.exists()), None)
    if extension is None:
        raise CannotRun(f"pycaffe is not built in {tree}. Run `make pycaffe` there.")
    if source != tree and not extension.resolve().is_relative_to(tree.resolve()):
        raise CannotRun(
            f"{extension} belongs to another build than {tree}. "
            "Rebuild the pycaffe target there, so that the link points to it."
        )
    libraries = [tree / name / "lib" for name in _BUILD_FOLDERS if (tree / name / "lib").is_dir()]
    env = {"PYTHONPATH": str(package.parent)}
    if libraries:
        env["LD_LIBRARY_PATH"] = str(libraries[0])
    return Installation(python or _interpreter_for(tree, extension), find_tool(tree), env)


def find_tool(tree: Path) -> Path | None:
    places = (
        tree / build / tool
        for build in _BUILD_FOLDERS
        for tool in ("tools/caffe", "tools/caffe-d", "bin/caffe", "bin/caffe.bin")
    )
    return next((path for path in places if path.is_file() and os.access(path, os.X_OK)), None)


def _cmake_setting(folder: Path, name: str) -> str | None:
    cache = folder / "CMakeCache.txt"
    if not cache.is_file():
        return None
    match = re.search(rf"^{name}:\w+=(.+)$", cache.read_text(errors="replace"), re.MULTILINE)
    return match[1] if match and os.path.exists(match[1]) else None


def _interpreter_for(tree: Path, extension: Path) -> Path:
    for folder in (tree, tree / "build"):
        if configured := _cmake_setting(folder, "PYTHON_EXECUTABLE"):
            return Path(configured)
    binary = extension.read_bytes()
    linked = re.search(rb"libpython(\d\.\d+)", binary)
    names = [f"python{linked[1].decode()}"] if linked else []
    names += ["python3"] if b"PyInit_" in binary else ["python2.7", "python2"]
    # The system's come first: PATH usually starts with the controller's own environment.
    search_path = os.pathsep.join(["/usr/bin", os.environ.get("PATH", "")])
    for name in names:
        if found := shutil.which(name, path=search_path):
            return Path(found)
    raise CannotRun(f"{tree} was built for {names[0]}, which was not found. Give --python EXE.")
