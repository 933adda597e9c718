"""`caffe-faults build`."""

import argparse

from ...builds import managed
from ...builds.progress import announce
from ...catalogue.loading import load_catalogue
from ...errors import CannotRun
from .. import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help=f"one of: {', '.join(managed.NAMES)}")
    options.add_options(parser, options.BUILD)


def main(args: argparse.Namespace) -> int:
    chosen = options.build_options(args, [args.name])
    installation = managed.ensure_build(args.name, chosen)
    for download in [] if args.offline else load_catalogue().downloads:
        try:
            if download.suits(installation.python):
                download.fetch(installation.python, False)
        except CannotRun as error:
            announce(f"The cases that need this will be skipped: {error}")
    # Alone on standard output, for scripts.
    print(managed.location(args.name, chosen, installation))
    return 0
