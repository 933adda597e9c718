"""Validates the emulated runtime with Caffe's own GPU tests.

    python tools/run_caffe_gtests.py [--cudnn] [--source-tree DIR] [SUITE_PATTERN]

The exit status is 0 if every GPU test passed, 1 if one did not, and 2 if they could not be run.
"""

import argparse
import fnmatch
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from caffe_faults.builds.cache import digest
from caffe_faults.builds.emulated import EMULATED, EMULATED_CUDNN
from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.progress import progress
from caffe_faults.builds.recipe.commands import CommandFailed, run
from caffe_faults.builds.recipe.objects import Unit, compile_missing
from caffe_faults.builds.recipe.sources import PROTO, Sources
from caffe_faults.builds.recipe.toolchain import toolchain_of
from caffe_faults.builds.recipe.tree import ensure_tree, source_tree
from caffe_faults.errors import CannotRun
from caffe_faults.machine.limits import worker_count

TESTS = Path("src/caffe/test")
TEST_HEADER = "include/caffe/test/test_caffe_main.hpp"
INCLUDE_DIRS = ("overlay/include", "overlay/cudnn/include", "build/src", "include", "src")
FEATURES = ("NDEBUG", "USE_HDF5", "USE_LEVELDB", "USE_LMDB", "USE_OPENCV")
GPU_TESTS = "GPU|TestDtypesAndDevices|int main"
PRELUDE = "prelude.hpp"
PRELUDE_TEXT = """\
#include "standard_library.hpp"
#include "opencv_names.hpp"
#include "gtest/gtest.h"
#include "caffe/caffe.hpp"
#include "caffe/test/test_caffe_main.hpp"
#include "caffe/test/test_gradient_check_util.hpp"
"""


def lay_out(
    built: Path, origin: Path, folder: Path, devices: str = "GPUDevice<float>, GPUDevice<double>"
) -> None:
    """A copy of the translated sources, since the tests write beside their data."""
    for name in INCLUDE_DIRS:
        shutil.copytree(built / name, folder / name)
    shutil.copytree(origin / "examples" / "images", folder / "examples" / "images")
    (folder / PRELUDE).write_text(PRELUDE_TEXT)
    # Leaving out two of the four instances of most tests halves the compilation.
    header = folder / TEST_HEADER
    every = r"CPUDevice<float>, CPUDevice<double>,\s*GPUDevice<float>, GPUDevice<double>"
    header.write_text(re.sub(every, devices, header.read_text()))


def build_tests(built: Path, folder: Path, wanted: str) -> Path:
    """Of the test files whose text matches `wanted`."""
    toolchain = toolchain_of(built)
    command = [toolchain.compiler, "-std=gnu++14", "-O0", "-w", "-pipe", "-pthread", "-xc++"]
    lib = built / "build" / "lib"
    emulated = sorted(lib.glob("libemulated_*.so"))
    cudnn = ["USE_CUDNN"] if lib / "libemulated_cudnn.so" in emulated else []
    command += [f"-D{name}" for name in (*FEATURES, *EMULATED.defines, *cudnn)]
    command += [f"-I{name}" for name in (*INCLUDE_DIRS, *toolchain.include_dirs)]
    sources = Sources()
    for name in INCLUDE_DIRS:
        sources.add_folder(folder / name, name)
    sources.files[PRELUDE] = PRELUDE_TEXT.encode()

    def unit(path: Path, prelude: str | None) -> Unit:
        words = (*command, *([f"-include{prelude}"] if prelude else []))
        source = str(path.relative_to(folder))
        inputs = sources.closure([source, PRELUDE, PROTO], INCLUDE_DIRS)
        return Unit(
            source, words, digest(sources.digest(inputs), toolchain.versions, *words), prelude
        )

    units = [unit(folder / "src/gtest/gtest-all.cpp", None)] + [
        unit(path, PRELUDE)
        for path in sorted((folder / TESTS).glob("test_*.c*"))
        if re.search(wanted, path.read_text())
    ]
    compile_missing(units, folder, "Compiling Caffe's tests")
    program = folder / "caffe_tests"
    libraries = [
        f"-L{lib}",
        f"-Wl,--enable-new-dtags,-rpath,{lib}",
        "-lcaffe",
        *map(str, emulated),
        *toolchain.link_flags,
    ]
    # libcaffe's Python layer leaves the interpreter to the program.
    libraries += [*map(str, lib.glob("libpython*.so")), "-pthread"]
    objects = [each.object for each in units]
    run("link the tests", [toolchain.compiler, "-o", program, *objects, *libraries])
    return program


def list_tests(program: Path) -> dict[str, list[str]]:
    suites: dict[str, list[str]] = {}
    listing = run("list the tests", [program, "--gtest_list_tests"], program.parent)
    for suite, tests in re.findall(r"^(\S+)\.\n((?:  \S+\n)+)", listing, re.MULTILINE):
        suites[suite] = [test for test in tests.split() if not test.startswith("DISABLED_")]
    return suites


def run_suite(program: Path, suite: str, tests: list[str]) -> dict[str, str | None]:
    """Each GPU test's failure, or None. A suite has its own process, to contain an abort."""
    done = subprocess.run(
        [program, f"--gtest_filter={suite}.*"],
        cwd=program.parent,
        env=os.environ | {"GLOG_minloglevel": "2", "OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    typed_for_gpu = re.search(r"where TypeParam = .*GPUDevice", done.stdout)
    results: dict[str, str | None] = {}
    for name in (f"{suite}.{test}" for test in tests):
        if typed_for_gpu or re.search("GPU|Gpu|CuDNN", name) or suite.startswith("Im2colKernel"):
            output = done.stdout.partition(f"[ RUN      ] {name}\n")[2].partition("[ RUN ")[0]
            passed = f"[       OK ] {name} " in output
            results[name] = None if passed else output[:600] or "not reached: its suite died"
    return results


def run_tests(program: Path, pattern: str) -> dict[str, str | None]:
    suites = {s: tests for s, tests in list_tests(program).items() if fnmatch.fnmatch(s, pattern)}
    results: dict[str, str | None] = {}
    with (
        progress("Running suites", len(suites)) as reach,
        ThreadPoolExecutor(worker_count()) as pool,
    ):
        outcomes = pool.map(lambda suite: run_suite(program, suite, suites[suite]), suites)
        for done, outcome in enumerate(outcomes, 1):
            results |= outcome
            reach(done)
    if not results:
        raise CannotRun(f"No suite that matches {pattern} has a GPU test.")
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suites", nargs="?", default="*", help="such as 'Pooling*'")
    parser.add_argument("--source-tree", type=Path, help="a fork to test instead of Debian's Caffe")
    parser.add_argument(
        "--cudnn", action="store_true", help="the files with cuDNN's tests, with it"
    )
    arguments = parser.parse_args()
    flavour = EMULATED_CUDNN if arguments.cudnn else EMULATED
    options = BuildOptions(source_tree=arguments.source_tree)
    try:
        built = ensure_tree(flavour, options)
        with tempfile.TemporaryDirectory(prefix="caffe-gtests-") as name:
            os.environ["TMPDIR"] = name  # the tests leave their databases behind
            lay_out(built, source_tree(options), Path(name))
            wanted = "USE_CUDNN|int main" if arguments.cudnn else GPU_TESTS
            results = run_tests(build_tests(built, Path(name), wanted), arguments.suites)
    except CommandFailed as failure:
        print(f"Could not {failure.job}:\n{failure.output[-2000:]}", file=sys.stderr)
        return 2
    except (CannotRun, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    if arguments.cudnn:
        print(f"{sum('CuDNN' in name for name in results)} of the tests are cuDNN's own.")
    failures = {name: output for name, output in results.items() if output}
    for name, output in failures.items():
        print(f"FAILED {name}\n{output}\n")
    print(f"{len(results) - len(failures)} of {len(results)} GPU tests passed on {flavour.name}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
