"""Mutation testing: how many small changes to Caffe does a run notice, and how many its own tests?

    python tools/mutate.py [--count 100] [--seed 1]

Prints a line for each mutant. A survivor may compute the same as Caffe: that takes reading it.
The exit status is 0, or 2 if it could not run.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from mutants import Mutant, shuffled_mutants
from run_caffe_gtests import TESTS, build_tests, lay_out

from caffe_faults.builds.emulated import EMULATED
from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.recipe.toolchain import toolchain_of
from caffe_faults.builds.recipe.tree import ensure_tree, source_tree
from caffe_faults.errors import CannotRun
from caffe_faults.machine.limits import worker_count

QUIET = {"GLOG_minloglevel": "2", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
GTEST_SECONDS = 600


def fails(command: list[str | Path], cwd: Path, **env: str) -> bool:
    try:
        done = subprocess.run(
            command, cwd=cwd, env=os.environ | env, capture_output=True, timeout=GTEST_SECONDS
        )
    except subprocess.TimeoutExpired:
        return True
    return done.returncode != 0


def run_notices(tree: Path, file: str) -> bool:
    """With no baseline. The likeliest cases go first, only to save time."""
    command = [sys.executable, "-m", "caffe_faults", "run", "--caffe", EMULATED.name, "-x"]
    command += ["--source-tree", str(tree), "--timeout=20"]
    stem = Path(file).stem.removesuffix("_layer").removeprefix("base_").replace("_", "")
    likely = {"net": "nets-", "pycaffe": "pycaffe-", "io": "pycaffe-", "netspec": "pycaffe-"}
    word = "solver" if "solver" in stem else likely.get(stem, stem)
    device = {".cu": "gpu", ".py": "cpu"}.get(Path(file).suffix, "all")
    for selection in (f"({word}) and (generated or parity)", "generated or parity", ""):
        done = subprocess.run([*command, "-k", selection, "--device", device], capture_output=True)
        if done.returncode == 1 or (done.returncode == 2 and b"Nothing ran" not in done.stderr):
            return True
    return False


class CaffesTests:
    """The suites, in float, of the test files that are named after a file or include its header."""

    def __init__(self, origin: Path, folder: Path) -> None:
        self.origin, self.folder = origin, folder
        self.built = ensure_tree(EMULATED, BuildOptions())
        lay_out(self.built, origin, folder, devices="CPUDevice<float>, GPUDevice<float>")
        self.program = build_tests(self.built, folder, wanted=r"TEST|int main")

    def notice(self, built: Path, file: str) -> bool:
        selection = self._selection(file)
        return bool(selection) and self._fail(built, selection) and self._pass_unchanged(selection)

    @cache  # noqa: B019 (there is one of these, for the whole program)
    def _pass_unchanged(self, selection: str) -> bool:
        return not self._fail(self.built, selection)

    def _selection(self, file: str) -> str:
        stem = Path(file).stem.removeprefix("base_")
        if file.endswith(".py"):
            return {"pycaffe": "test_net test_solver"}.get(stem, f"test_{stem}")
        names = "solver" if "solver" in stem else "net|split" if stem == "net" else stem
        names = {"im2col": "im2col|convolution", "conv_layer": "convolution"}.get(stem, names)
        texts = {path.name: path.read_text() for path in (self.origin / TESTS).glob("test_*.c*")}
        related = (
            t
            for name, t in texts.items()
            if re.search(names, name) or (f"/{stem}.hpp" in t and "layer" in stem)
        )
        suites = {s for text in related for s in re.findall(r"TEST(?:_F)?\((\w+),", text)}
        return ":".join(f"{suite}{end}*" for suite in sorted(suites) for end in "./")

    def _fail(self, built: Path, selection: str) -> bool:
        if selection.startswith("test_"):
            command = [toolchain_of(self.built).python, "-m", "unittest", *self._passing(selection)]
            tests = built / "python/caffe/test"
            return fails(command, tests, PYTHONPATH=str(built / "python"), **QUIET)
        command = [self.program, f"--gtest_filter={selection}", "--gtest_break_on_failure"]
        library = str(built / "build/lib")
        with tempfile.TemporaryDirectory() as scratch:
            return fails(command, self.folder, LD_LIBRARY_PATH=library, TMPDIR=scratch, **QUIET)

    @cache  # noqa: B019
    def _passing(self, modules: str) -> list[str]:
        """Some of pycaffe's tests no longer pass with today's NumPy."""
        done = subprocess.run(
            [toolchain_of(self.built).python, "-m", "unittest", "-v", *modules.split()],
            cwd=self.built / "python/caffe/test",
            env=os.environ | QUIET | {"PYTHONPATH": str(self.built / "python")},
            capture_output=True,
            text=True,
        )
        broken = re.findall(r"^(?:ERROR|FAIL): \w+ \(([\w.]+)\)", done.stderr, re.M)
        return [n for n in re.findall(r"^\w+ \(([\w.]+)\)", done.stderr, re.M) if n not in broken]


def try_mutant(mutant: Mutant, origin: Path, tests: CaffesTests) -> tuple[bool, bool] | None:
    """Whether a run notices, and whether Caffe's tests do. None if it does not compile."""
    with tempfile.TemporaryDirectory(prefix="caffe-mutant-") as folder:
        tree = Path(folder)
        for part in ("include", "python", "src", "tools"):
            shutil.copytree(origin / part, tree / part)
        shutil.copy(origin / "CMakeLists.txt", tree)
        (tree / mutant.file).write_text(mutant.text(origin))
        try:
            built = ensure_tree(EMULATED, BuildOptions(source_tree=tree))
        except CannotRun:
            return None
        try:
            killed = run_notices(tree, mutant.file), tests.notice(built, mutant.file)
        finally:
            shutil.rmtree(built)
    words = ["killed" if each else "SURVIVED" for each in killed]
    print(f"run: {words[0]:8}  Caffe's tests: {words[1]:8}  {mutant.describe(origin)}", flush=True)
    return killed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=100, help="mutants that compile")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    try:
        origin = source_tree(BuildOptions())
        mutants, results = shuffled_mutants(origin, arguments.seed), []
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(worker_count()) as pool:
            tests = CaffesTests(origin, Path(folder))
            if run_notices(origin, "net.cpp"):
                raise CannotRun("A run fails on the unchanged Caffe, so no kill would count.")
            while mutants and (wanted := arguments.count - len(results)):
                chosen, mutants = mutants[:wanted], mutants[wanted:]
                results += filter(None, pool.map(lambda m: try_mutant(m, origin, tests), chosen))
    except CannotRun as error:
        print(error, file=sys.stderr)
        return 2
    ours, theirs = (sum(column) for column in zip(*results, strict=True))
    print(f"Of {len(results)} mutants, a run killed {ours}, and Caffe's own tests {theirs}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
