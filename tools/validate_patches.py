"""Validates `patch` and `patch --port` on Debian's Caffe.

    python tools/validate_patches.py FOLDER [STEP...]

FOLDER gets a copy of the source with both diffs applied, unless it has one. The steps `make` and
`cmake` need the system's compiler and Caffe's development packages, and numpy for PYTHON.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.recipe.tree import source_tree
from caffe_faults.machine.limits import core_count

CLI = [sys.executable, "-m", "caffe_faults"]
PYTHON = os.environ.get("PYTHON", "/usr/bin/python3")
JOBS = f"-j{core_count()}"
MAKE = ["make", JOBS, "CPU_ONLY=1", "WITH_PYTHON_LAYER=1", f"PYTHON={PYTHON}", "WARNINGS=-O0"]
CMAKE = ["-DCPU_ONLY=ON", f"-DPYTHON_EXECUTABLE={PYTHON}", "-DCMAKE_CXX_FLAGS_RELEASE=-O0 -DNDEBUG"]
GTESTS = [sys.executable, str(Path(__file__).with_name("run_caffe_gtests.py").absolute())]
STEPS = {
    "no-bug-is-left": [[*CLI, "patch", "."]],
    "catalogue": [[*CLI, "run", "--caffe=emulated-gpu", "--source-tree=.", "--strict"]],
    "gpu-tests": [[*GTESTS, "--source-tree=."]],
    "make": [[*MAKE, "all", "pycaffe"], [*MAKE, "runtest"]],
    "cmake": [["cmake", "-B", "cmake-build", *CMAKE], ["cmake", "--build", "cmake-build", JOBS]],
}


def make_patched_copy(folder: Path) -> None:
    shutil.copytree(source_tree(BuildOptions()), folder)
    for flag in ("--no-build", "--port"):
        diff = subprocess.run([*CLI, "patch", flag, folder], stdout=subprocess.PIPE).stdout
        subprocess.run(["patch", "-p1", "-s"], input=diff, cwd=folder, check=True)
    shutil.copyfile(folder / "Makefile.config.example", folder / "Makefile.config")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"of: {', '.join(STEPS)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.steps) - set(STEPS):
        parser.error(f"there is no step {min(unknown)}")
    if not arguments.folder.exists():
        make_patched_copy(arguments.folder)
    passed = {
        step: all(
            subprocess.run(line, cwd=arguments.folder).returncode == 0 for line in STEPS[step]
        )
        for step in arguments.steps or STEPS
    }
    for step, ok in passed.items():
        print(step, "passed" if ok else "FAILED")
    return int(not all(passed.values()))


if __name__ == "__main__":
    sys.exit(main())
