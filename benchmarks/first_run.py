"""Times an empty cache to the default verdict, with conda-forge's toolchain and no GPU.

Each line of progress is printed with the time at which it came. Run it on an idle machine.
"""

import os
import subprocess
import sys
import tempfile
import time

from timing import children_cpu_seconds


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="caffe-faults-") as folder:
        env = os.environ | {
            "CAFFE_FAULTS_CACHE": f"{folder}/cache",
            "CAFFE_FAULTS_TOOLCHAIN": "conda-forge",
            "PIP_NO_CACHE_DIR": "1",
        }
        command = [sys.executable, "-m", "caffe_faults", "run", "--caffe", "emulated-gpu"]
        began = time.monotonic()
        with subprocess.Popen(
            command, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as run:
            for line in run.stdout or ():
                print(f"{time.monotonic() - began:5.0f} s  {line.decode().rstrip()[:150]}")
        seconds = time.monotonic() - began
        size = subprocess.check_output(["du", "-sh", folder], text=True).split()[0]
    cores, cpu = len(os.sched_getaffinity(0)), children_cpu_seconds()
    print(f"Empty cache to verdict: {seconds:.0f} s on {cores} cores, {cpu:.0f} CPU-s, {size}")
    return run.returncode


if __name__ == "__main__":
    sys.exit(main())
