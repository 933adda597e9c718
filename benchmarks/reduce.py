"""Times `caffe-faults reduce` on GoogLeNet with 32-pixel crops, against its targets.

    python benchmarks/reduce.py [--caffe conda]

The net is the one in Caffe's source package, at full width. The exit status is 1 if a target is
missed, or if the reproducer shows another fault.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import children_cpu_seconds

from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.recipe.tree import source_tree
from caffe_faults.catalogue.experiment.inputs import Inputs
from caffe_faults.nets import tiny
from caffe_faults.targets.request import TargetOptions, TargetRequest
from caffe_faults.targets.target import open_target

MOST_LAYERS, MOST_SECONDS = 3, 30
GOOGLENET = "models/bvlc_googlenet"


def write_job(folder: Path, caffe: str) -> None:
    with open_target(TargetRequest(caffe, caffe), TargetOptions()) as target:
        inputs = Inputs(folder, target, "cpu")
        for name in ("solver.prototxt", "train_val.prototxt"):
            text = (source_tree(BuildOptions()) / GOOGLENET / name).read_text()
            text = text.replace("solver_mode: GPU", "solver_mode: CPU")
            inputs.write(f"{GOOGLENET}/{name}", text.replace("crop_size: 224", "crop_size: 32"))
        for name in ("train", "val"):
            pictures = tiny.pictures(count=1000, size=32, classes=10)
            inputs.lmdb(f"examples/imagenet/ilsvrc12_{name}_lmdb", *pictures)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--caffe", default="conda")
    caffe = parser.parse_args().caffe
    with tempfile.TemporaryDirectory() as name:
        write_job(Path(name), caffe)
        flags = [f"--solver={GOOGLENET}/solver.prototxt", "--out=small", "--json=reduced.json"]
        command = [sys.executable, "-m", "caffe_faults", "reduce", f"--caffe={caffe}", *flags]
        began, cpu_before = time.monotonic(), children_cpu_seconds()
        subprocess.run(command, cwd=name, check=True)
        seconds, cpu = time.monotonic() - began, children_cpu_seconds() - cpu_before
        reduced = json.loads(Path(name, "reduced.json").read_text())
    layers, fault = len(reduced["layers"]), reduced["reproducer"]["fault"]
    figures = {
        f"Fault: {fault}": fault == "crop-too-small",
        f"Layers: {layers}, target at most {MOST_LAYERS}": layers <= MOST_LAYERS,
        f"Time: {seconds:.1f} s ({cpu:.1f} s of CPU), target {MOST_SECONDS} s": seconds
        < MOST_SECONDS,
    }
    for line, met in figures.items():
        print(f"{line}: {'met' if met else 'MISSED'}")
    return 0 if all(figures.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
