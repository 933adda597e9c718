"""`caffe-faults cache`."""

import argparse
import time
from collections import defaultdict

from ...builds import eviction
from ...builds.cache import cache_root
from ...reports.wording import size_text

_ACTIONS = {"list": eviction.contents, "trim": eviction.trim, "clear": eviction.clear}
_LISTED_TOGETHER = ("commands", "conda/packages", "objects")
_HEADING = "     Size  Last used         Name"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    description = "trim: down to the limit; clear: all that is not in use (default: list)"
    parser.add_argument("action", nargs="?", choices=_ACTIONS, default="list", help=description)


def main(args: argparse.Namespace) -> int:
    root, limit = cache_root(), eviction.size_limit()
    stored = _ACTIONS[args.action]()
    rows = defaultdict(list)
    for each in stored:
        name = each.path.relative_to(root)
        rows[name.parent if str(name.parent) in _LISTED_TOGETHER else name].append(each)
    if rows and args.action != "trim":
        print("Kept, since they are in use or not yours:" if args.action == "clear" else _HEADING)
        for name, members in rows.items():
            used = time.strftime("%Y-%m-%d %H:%M", time.localtime(members[0].used))
            print(f"{size_text(sum(each.size for each in members)):>9}  {used}  {name}")
        print()
    total = size_text(sum(each.size for each in stored))
    print(f"{root} holds {total}. Its limit is {size_text(limit)} ({eviction.LIMIT_VARIABLE}).")
    return 0
