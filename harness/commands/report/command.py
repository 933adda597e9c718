"""`caffe-faults report FILE...`."""

import argparse
from pathlib import Path

from ...catalogue.about import describe_faults
from ...catalogue.loading import load_catalogue
from ...reports.github import write_job_summary
from ...reports.merging import merge
from ...reports.page import save_page
from ...reports.storage import load_report, save_report
from ...reports.terminal import make_console, print_summary
from .. import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+", help="from `run --json`")
    parser.add_argument("-v", "--verbose", action="store_true", help="list every fault and skip")
    options.add_options(parser, options.JSON, options.HTML)


def main(args: argparse.Namespace) -> int:
    report = merge([(path, load_report(path)) for path in args.files])
    describe_faults(report, load_catalogue())  # older reports name no families or bugs
    print_summary(make_console(), report, verbose=args.verbose)
    write_job_summary(report)
    if args.json:
        save_report(report, args.json)
    if args.html:
        save_page(report, args.html)
    return report.exit_status
