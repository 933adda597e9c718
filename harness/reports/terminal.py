"""The summary that ends a run. Unless it is verbose, each part has a limit on its lines."""

import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from . import coverage
from .comparison import KINDS, Change
from .matrix import caveats, describe_target, totals
from .overview import PATCH_ADVICE, bugs_by_target, gpu_use, headline, skips_by_reason
from .result import RECORDED, RunReport
from .streams import unguarded
from .table import STATE_STYLES, fault_table, plain
from .troubles import CaseTrouble, of_results, place_text, troubles
from .wording import counted, listed

_WIDTH_WITHOUT_TERMINAL = 150
_BASELINE_ADVICE = "`run --save-baseline FILE` accepts failures for as long as they stay the same."
_MOST_ROWS = 8  # a selection of no more faults gets its table unasked


def make_console(colour: bool | None = None) -> Console:
    width = shutil.get_terminal_size((_WIDTH_WITHOUT_TERMINAL, 0)).columns
    return Console(width=width, force_terminal=colour, highlight=False, file=unguarded(sys.stdout))


def print_summary(
    console: Console, report: RunReport, changes: list[Change] | None = None, verbose: bool = False
) -> None:
    """What went wrong comes first, and the verdict last."""
    printer = _Printer(console, verbose)
    printer.failures(troubles(report, changes))
    printer.whole(plain(problem, "bold red") for problem in report.problems)
    printer.known_failures(report)
    if changes is not None:
        printer.changes(changes)
    printer.table(report)
    printer.surroundings(report)
    printer.bugs(report)
    verdict = headline(report, changes)
    printer.whole(map(plain, report.selection))
    printer.whole([plain(totals(report))] if report.results else [])
    if report.failures:
        printer.whole([Text(_BASELINE_ADVICE, "dim")])
    if printer.shortened:
        printer.whole([Text("-v gives every row, skip, note and log.", "dim")])
    printer.whole([plain(f"{verdict.text}. {gpu_use(report)}", STATE_STYLES[verdict.state])])


def print_comparison(console: Console, report: RunReport, changes: list[Change]) -> None:
    printer = _Printer(console, verbose=True)
    printer.failures(troubles(report, changes))
    printer.known_failures(report)
    printer.changes(changes)


@dataclass
class _Printer:
    console: Console
    verbose: bool
    shortened: bool = False

    def whole(self, lines: Iterable[Text]) -> None:
        """They are neither cut nor broken."""
        for line in lines:
            self.console.print(line, soft_wrap=True)

    def section(self, title: str | None, lines: Sequence[str], most: int) -> None:
        if lines and title:
            self.whole([Text(title, "bold")])
        indent = "  " if title else ""
        if self.verbose:
            self.whole(plain(indent + line) for line in lines)
            return
        if len(lines) > most:
            lines, self.shortened = [*lines[: most - 1], f"and {len(lines) - most + 1} more"], True
        room = self.console.width * (1 if self.console.is_terminal else 2)
        for line in lines:
            text = plain(indent + " ".join(line.split()))
            self.shortened |= text.cell_len > room
            text.truncate(room, overflow="ellipsis")
            self.whole([text])

    def failures(self, found: Sequence[CaseTrouble]) -> None:
        if not found:
            return
        self.whole([Text("Failures:", "bold red")])
        most = len(found) if self.verbose else 10
        for trouble in found[:most]:
            self.whole([plain(f"  {trouble.title}", "red")])
            self.whole(plain(f"    {line}") for line in self._details(trouble))
        self.section("More failures:", [_in_one_line(trouble) for trouble in found[most:]], 10)
        self.shortened |= not self.verbose
        self.whole([Text()])

    def _details(self, trouble: CaseTrouble) -> Iterator[str]:
        by_file = {place["file"]: place for place in reversed(trouble.code)}
        firsts = [place for place in trouble.code if place in by_file.values()]
        yield from (f"at {place_text(place)}" for place in firsts[: None if self.verbose else 2])
        for text in trouble.told:
            lines = text.rstrip().splitlines()
            yield from (
                lines if self.verbose or len(lines) <= 6 else [*lines[:3], "...", *lines[-2:]]
            )
        if self.verbose:
            yield from (f"also {name} on {target}" for name, target in trouble.cases[1:])

    def known_failures(self, report: RunReport) -> None:
        """Every one is named, however many there are."""
        results = report.known_failures
        declared = {
            (r.name, r.target): r.known_failure for r in results if r.known_failure != RECORDED
        }
        found, most = of_results(results), len(results) if self.verbose else 8
        lines = [_in_one_line(each, declared.get(each.cases[0])) for each in found[:most]]
        self.section(f"Known failures ({len(results)}):", lines, most)
        if rest := dict.fromkeys(name for each in found[most:] for name, _ in each.cases):
            self.whole([plain(f"  and {', '.join(rest)}")])

    def changes(self, changes: Sequence[Change]) -> None:
        counts = [sum(change.kind == kind for change in changes) for kind in KINDS]
        self.whole(
            [Text("Regressions: {}. Improvements: {}. Neutral changes: {}.".format(*counts))]
        )
        others = (change for change in changes if change.kind != "regression")
        self.section(None, [f"{c.kind}: {c.case} on {c.target}: {c.what}" for c in others], 3)

    def table(self, report: RunReport) -> None:
        rows = len({result.fault for result in report.results if result.ran})
        if rows > _MOST_ROWS and not self.verbose:
            self.shortened = True
        elif rows:
            self.console.print(fault_table(report, self.console.width))

    def surroundings(self, report: RunReport) -> None:
        skips = [
            f"{counted(len(skip.results), 'case')}: {skip.reason} - {skip.who}"
            for skip in skips_by_reason(report)
        ]
        self.section("Skipped (a skip is not a pass):", skips, 4)
        self.section("Layers:", list(coverage.lines(report)), 4)
        self.section("Notes:", caveats(report), 4)
        reworded = {r.fault for r in report.results if r.verdict == "different-symptom"}
        if reworded:
            self.whole([plain(f"With another error message: {listed(sorted(reworded))}")])
        self.whole(plain(describe_target(target)) for target in report.targets)

    def bugs(self, report: RunReport) -> None:
        for bugs in bugs_by_target(report):
            named = f": {', '.join(bugs.faults)}" if bugs.faults else ""
            self.whole([plain(f"{bugs.text}{named}.", STATE_STYLES["bug"] if named else "")])
        if any(result.shows_bug for result in report.results):
            self.whole([Text(PATCH_ADVICE)])


def _in_one_line(trouble: CaseTrouble, reason: str | None = None) -> str:
    where = "".join(f" at {place_text(place | {'function': None})}" for place in trouble.code[:1])
    told = filter(None, [reason, *trouble.told[:1]])
    return f"{trouble.title.removeprefix('failed: ')}{where}: {' - '.join(told)}"
