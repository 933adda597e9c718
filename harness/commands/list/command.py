"""`caffe-faults list`."""

import argparse

from ...catalogue.description import describe_entry
from ...catalogue.loading import load_catalogue
from ...catalogue.page import catalogue_page
from ...reports.files import write_document
from .. import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--markdown", action="store_true", help="print the whole catalogue as a page"
    )
    options.add_options(parser, options.CASES, options.JSON)


def main(args: argparse.Namespace) -> int:
    catalogue = load_catalogue(args.cases or [])
    entries = [entry for _, entry in sorted(catalogue.entries.items())]
    if args.markdown:
        print(catalogue_page(catalogue), end="")
    else:
        width = max(len(entry.id) for entry in entries)
        for entry in entries:
            print(f"{entry.id:{width}}  {entry.title}")
    if args.json:
        write_document(args.json, faults=[describe_entry(catalogue, entry) for entry in entries])
    return 0
