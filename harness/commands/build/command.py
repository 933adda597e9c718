"""`caffe-faults build`."""

import argparse

from ...builds import managed
from ...builds.installation import Installation
from ...builds.progress import announce
from .. import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help=f"one of: {', '.join(managed.NAMES)}")
    options.add_options(parser, options.BUILD)


def main(args: argparse.Namespace) -> int:
    installation = managed.ensure_build(args.name, options.build_options(args, [args.name]))
    if not args.offline:
        _prefetch(installation)
    # Alone on standard output, for scripts.
    print(managed.location(installation))
    return 0


def _prefetch(installation: Installation) -> None:
    from ...catalogue.loading import prefetch

    for problem in prefetch(installation.python):
        announce(f"The cases that need this will be skipped: {problem}")
