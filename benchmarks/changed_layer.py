"""Times the way from a change in one layer to its verdict, build included. Use an idle machine.

It edits a copy of the tree. The first, whole run saves a baseline, and is not timed.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import children_cpu_seconds

from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.recipe.tree import source_tree

LAYERS = ["src/caffe/layers/elu_layer.cpp", "src/caffe/layers/lrn_layer.cpp"]
FORWARD = re.compile(r"::\s*Forward_[cg]pu\s*\([^{]*\{")
WHO = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.org"]


def committed_copy(origin: Path, tree: Path) -> None:
    shutil.copytree(origin, tree, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    for words in (["init", "-q"], ["add", "-Af"], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *WHO, *words], cwd=tree, check=True)


def time_change(path: Path, run: list[str | Path]) -> str:
    """The edit is a new one each time, so that no cache has its object."""
    before = path.read_text("latin-1")
    edited, places = FORWARD.subn(rf"\g<0> CHECK_NE(top.size(), {time.time_ns()});", before)
    assert places, f"{path} has no forward pass to edit"
    path.write_text(edited, "latin-1")
    began, cpu = time.monotonic(), children_cpu_seconds()
    done = subprocess.run(run, capture_output=True, text=True)
    seconds, cpu = time.monotonic() - began, children_cpu_seconds() - cpu
    path.write_text(before, "latin-1")
    assert done.returncode in (0, 1), done.stdout + done.stderr
    (chosen,) = re.findall(r"Selected .* cases|every case", done.stdout)
    return f"{seconds:.1f} s (< 30 s), {cpu:.1f} CPU-s. {chosen}. Status {done.returncode}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source-tree", type=Path, help="default: Debian's source")
    parser.add_argument("--caffe", default="emulated-gpu", help="a source build")
    parser.add_argument("--baseline", type=Path, help="one of that tree, in place of the first run")
    parser.add_argument("layers", nargs="*", default=LAYERS, help="files of the tree, to edit")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tree, baseline = Path(folder, "caffe"), args.baseline or Path(folder, "baseline.json")
        committed_copy(source_tree(BuildOptions(source_tree=args.source_tree)), tree)
        run = [sys.executable, "-m", "caffe_faults", "run", "--caffe", args.caffe]
        run += ["--source-tree", tree]
        if not args.baseline:
            subprocess.run([*run, "--save-baseline", baseline], check=True, stdout=subprocess.PIPE)
        run += ["--baseline", baseline, "--changed-since", "HEAD"]
        for name in args.layers:
            print(f"{name}: {time_change(tree / name, run)}", flush=True)


if __name__ == "__main__":
    main()
