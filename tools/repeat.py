"""Repeats the catalogue on busy cores, and fails if any verdict or recorded number differs.

usage: python tools/repeat.py [--times N] [options of `caffe-faults run`]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from caffe_faults.reports.comparison import compare
from caffe_faults.reports.result import RunReport
from caffe_faults.reports.storage import load_report


def run_once(options: list[str]) -> RunReport:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [sys.executable, "-m", "caffe_faults", "run", *options, "--json", str(report)]
        subprocess.run(command, stdout=subprocess.DEVNULL)
        return load_report(report)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--times", type=int, default=50)
    args, options = parser.parse_known_args()
    first, unsteady = None, 0
    # More runs at once than there are cores, so each competes for one throughout.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0)) + 1) as pool:
        for number, report in enumerate(pool.map(run_once, [options] * args.times), 1):
            first = first or report
            lines = [f"{change.case}: {change.what}" for change in compare(first, report)]
            lines += [f"{result.name}: {result.reason}" for result in report.failures]
            lines += report.problems
            unsteady += bool(lines)
            print(f"{number}: {len(report.results)} results", *lines, sep="\n  ", flush=True)
    print(f"{args.times - unsteady} of {args.times} repeats passed with the same results.")
    return 1 if unsteady else 0


if __name__ == "__main__":
    sys.exit(main())
