"""`caffe-faults reduce`."""

import argparse
from dataclasses import asdict
from functools import cache
from pathlib import Path

from ...builds.progress import announce
from ...catalogue.loading import load_catalogue
from ...reports.files import write_document
from ...reports.outputs import NewFolder
from ...reports.wording import counted, listed
from .. import job_flags, options
from .beginning import DEFAULT_ITERATIONS
from .candidate import Candidate
from .reduce import DEFAULT_ATTEMPTS, Reduction, reduce_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="DIR", type=NewFolder, required=True, help="write the reproducer here"
    )
    parser.add_argument(
        "--attempts",
        metavar="N",
        type=options.COUNT,
        default=DEFAULT_ATTEMPTS,
        help="the most smaller jobs to try (default %(default)s)",
    )
    job_flags.add_job_flags(
        parser, iterations=f"how long to wait for the failure (default {DEFAULT_ITERATIONS})"
    )
    options.add_options(parser, options.JSON, options.CASES, options.TARGET)


def main(args: argparse.Namespace) -> int:
    request = job_flags.job_request(args)
    catalogue = load_catalogue(args.cases or [])
    announce_once = cache(announce)

    def show(best: Candidate) -> None:
        layers, records = counted(best.layer_count, "layer"), counted(best.record_count, "record")
        announce_once(f"Still fails with {layers}, {records}")

    with options.open_one_target(args) as target:
        reduction = reduce_job(target, request, catalogue, args.out, args.attempts, show)
        print(f"{request.entry} on {target.label} ({target.library})")
        if args.json:
            write_document(args.json, targets=[target.describe()], **asdict(reduction))
    _print(reduction, args.out)
    return 0


def _print(reduction: Reduction, out: Path) -> None:
    made = reduction.reproducer
    how = "Fails with" if made.dies else f"Runs on, and {made.shown_by} finds"
    print(f"  {how}: {made.failure}")
    if made.fault:
        print(f"  More: caffe-faults show {made.fault}")
    print(
        f"  From {counted(reduction.layers_before, 'layer')} to {len(reduction.layers)}, with "
        f"{counted(reduction.records, 'record')}, in {counted(reduction.attempts, 'attempt')}: "
        f"{listed(reduction.layers)}."
    )
    if not reduction.finished:
        print("  It stopped at the limit of --attempts, and might shrink further.")
    if made.links:
        print(f"  Too large to copy, and left as links to your files: {listed(made.links)}.")
    print(f"Run it with {out / 'run.sh'}")
