"""`caffe-faults show ID`."""

import argparse
import shutil
import textwrap
from collections.abc import Iterator
from typing import Any

from ...catalogue.description import describe_entry
from ...catalogue.experiment.reproducer import write_reproducers
from ...catalogue.fault import DEVICES
from ...catalogue.loading import load_catalogue
from ...reports.outputs import NewFolder
from .. import options

_LABEL_WIDTH = 10
_FOR_OUT: options.Options = {
    "--device": {"choices": DEVICES, "help": "(default: the CPU, where it shows)"},
    **options.TARGET,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a fault, as `list` names it")
    parser.add_argument("--out", metavar="DIR", type=NewFolder, help="write its reproducers here")
    options.add_options(parser, options.CASES, _FOR_OUT)


def main(args: argparse.Namespace) -> int:
    if not args.out:
        options.refuse_unused(args, _FOR_OUT, "without --out, no Caffe is run")
    catalogue = load_catalogue(args.cases or [])
    entry = catalogue.find(args.id)
    print(f"{entry.id}: {entry.title}\n")
    wrapper = textwrap.TextWrapper(
        min(shutil.get_terminal_size().columns, 100),
        subsequent_indent=" " * _LABEL_WIDTH,
        break_long_words=False,
        break_on_hyphens=False,
    )
    for label, text in _rows(describe_entry(catalogue, entry)):
        if text:
            wrapper.initial_indent = label.ljust(_LABEL_WIDTH)
            print(wrapper.fill(text))
    if args.out:
        print()
        for line in write_reproducers(
            entry, args.out, args.device, lambda: options.open_one_target(args)
        ):
            print(line)
    return 0


def _rows(entry: dict[str, Any]) -> Iterator[tuple[str, str | None]]:
    if entry["kind"] == "fault":
        yield "Cause", entry["cause"]
        yield "Fix", entry["fix"]
        yield "Patch", entry["patch"] and f"caffe-faults patch TREE. {entry['patch']}"
        for number, symptom in enumerate(entry["symptoms"]):
            refusal = " (a fixed build's refusal)" if symptom["refusal"] else ""
            yield "" if number else "Symptoms", f"- {symptom['example']}{refusal}"
        yield "Not this?", entry["tell_apart"]
        confirmed = "confirms the fix" if entry["fix_confirmed_by_source"] else "shows the fault"
        yield "Source", f"{entry['source']} ({confirmed})"
        yield "Upstream", entry["upstream"]
        yield "Not run", entry["not_run"]
    yield "Needs", ", ".join(entry["needs"])
    yield "Variants", ", ".join(entry["variants"])
    yield "Run", f"caffe-faults run -k {entry['id']}" if entry["variants"] else None
