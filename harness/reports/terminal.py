"""The summary that ends a run."""

import shutil
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from . import coverage
from .comparison import KINDS, Change
from .matrix import caveats, describe_target, totals
from .overview import headline, skips_by_reason
from .result import Result, RunReport
from .streams import unguarded
from .table import STATE_STYLES, fault_table, plain

_CHANGE_STYLES = dict(zip(KINDS, ("bold red", "green", "dim"), strict=True))
_WIDTH_WITHOUT_TERMINAL = 150


def make_console(colour: bool | None = None) -> Console:
    width = shutil.get_terminal_size((_WIDTH_WITHOUT_TERMINAL, 0)).columns
    return Console(width=width, force_terminal=colour, highlight=False, file=unguarded(sys.stdout))


def print_summary(console: Console, report: RunReport, changes: list[Change] | None = None) -> None:
    """What went wrong comes first, and is neither cut nor broken into lines."""
    for line in _troubles(report):
        console.print(line, soft_wrap=True)
    if changes is not None:
        print_changes(console, changes)
    for target in report.targets:
        console.print(plain(describe_target(target)), soft_wrap=True)
    for part in _summary(report, console.width):
        console.print(part)
    verdict = headline(report, changes)
    console.print(plain(f"{verdict.text}.", STATE_STYLES[verdict.state]))


def print_changes(console: Console, changes: list[Change]) -> None:
    for change in changes:
        heading = plain(f"{change.kind}: {change.case} on {change.target}")
        heading.stylize(_CHANGE_STYLES[change.kind], 0, len(change.kind))
        console.print(heading)
        console.print(_indented(change.what))
        if change.upstream:
            console.print(_indented(f"The build may be missing {change.upstream}"))
    counts = [sum(change.kind == kind for change in changes) for kind in KINDS]
    console.print("Regressions: {}. Improvements: {}. Neutral changes: {}.".format(*counts))


def _indented(text: str, by: int = 2, style: str = "") -> Padding:
    return Padding(plain(text, style), (0, 0, 0, by), expand=False)


def _troubles(report: RunReport) -> Iterator[Text]:
    alike: dict[tuple[str | None, ...], list[Result]] = defaultdict(list)
    for result in report.failures:
        alike[result.fault, result.symptom, result.reason].append(result)
    if alike:
        yield Text("Failures:", "bold red")
    for (_, *told), results in alike.items():
        for result in results:
            yield plain(f"  {result.verdict}: {result.name} on {result.target}", "red")
        for text in dict.fromkeys(filter(None, told)):
            yield plain(textwrap.indent(text.rstrip(), "    "))
    for problem in report.problems:
        yield plain(problem, "bold red")
    if alike or report.problems:
        yield Text()


def _summary(report: RunReport, width: int) -> Iterator[RenderableType]:
    if any(result.ran for result in report.results):
        yield fault_table(report, width)
    if skips := skips_by_reason(report):
        yield Text("Skipped (a skip is not a pass):", "bold")
    for skip in skips:
        yield _indented(skip.reason)
        yield _indented(f"{len(skip.results)} skipped: {skip.who}", 4, "dim")
    if covered := list(coverage.lines(report)):
        yield Text("Layers:", "bold")
        yield from map(_indented, covered)
    if notes := caveats(report):
        yield Text("Notes:", "bold")
        yield from map(_indented, notes)
    yield plain(totals(report), "bold")
