"""Measures what finding and checking a fork's own layers adds to a run. Use an idle machine.

python benchmarks/own_layers.py --caffe emulated-gpu --source-tree DIR
"""

import statistics
import subprocess
import sys
import time

OWN = "layer-parity and own-"


def wall_seconds(*arguments: str) -> float:
    """The median of three whole commands. A fork may have true failures."""
    command = [sys.executable, "-m", "caffe_faults", "run", *sys.argv[1:], *arguments]
    times = []
    for _ in range(3):
        began = time.monotonic()
        if subprocess.run(command, stdout=subprocess.DEVNULL).returncode > 1:
            sys.exit("It could not run, or the fork has no layers of its own.")
        times.append(time.monotonic() - began)
    return statistics.median(times)


if __name__ == "__main__":
    start_up = wall_seconds("-n2", "-k", "layer-parity and uncovered-types")
    added = wall_seconds("-n2", "-k", OWN) - start_up
    print(f"The fork's own layers add {added:.1f} s with -n 2 (target: under 15 s)")
