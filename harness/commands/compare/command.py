"""`caffe-faults compare OLD NEW`."""

import argparse
from dataclasses import asdict
from pathlib import Path

from ...catalogue.about import describe_faults
from ...catalogue.loading import load_catalogue
from ...errors import CannotRun
from ...reports.comparison import accept_failures, compare, has_regression
from ...reports.files import write_document
from ...reports.github import annotations, write_job_summary
from ...reports.page import save_page
from ...reports.storage import load_report
from ...reports.terminal import make_console, print_comparison
from .. import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD.json", type=Path, help="a report or a baseline")
    parser.add_argument("new", metavar="NEW.json", type=Path)
    options.add_options(parser, options.JSON, options.HTML)


def main(args: argparse.Namespace) -> int:
    old, new = load_report(args.old), load_report(args.new)
    if new.exit_status == 2:
        raise CannotRun(" ".join([f"Nothing ran in {args.new}.", *new.problems]))
    changes = compare(old, new)
    accept_failures(old, new, changes)
    describe_faults(new, load_catalogue())  # older reports name no families or bugs
    for line in annotations(new, changes):
        print(line)
    write_job_summary(new, changes)
    print_comparison(make_console(), new, changes)
    if args.json:
        write_document(args.json, changes=[asdict(change) for change in changes])
    if args.html:
        save_page(new, args.html, changes)
    if has_regression(changes):
        return 1
    if not new.complete:
        unfinished = f"The run of {args.new} did not finish, so only part was compared."
        raise CannotRun(" ".join([unfinished, *new.problems]))
    return 0
