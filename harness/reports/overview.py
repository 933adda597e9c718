"""What a reader wants first, in the terminal and on the page: the verdict, and what was skipped."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from .comparison import Change
from .matrix import on_targets
from .result import Result, RunReport
from .wording import counted, listed

_MOST_NAMED = 6


class Headline(NamedTuple):
    state: str  # as a cell's
    text: str


class Skip(NamedTuple):
    reason: str
    results: list[Result]
    who: str


def headline(report: RunReport, changes: Sequence[Change] | None = None) -> Headline:
    ran = [result for result in report.results if result.ran]
    if not ran:
        return Headline("failed", "Nothing ran")
    regressions = sum(change.kind == "regression" for change in changes or ())
    counts = {
        "failure": len(report.failures),
        "regression": regressions,
        "problem": len(report.problems),
    }
    wrong = [counted(count, noun) for noun, count in counts.items() if count]
    wrong += [] if report.complete else ["did not finish"]
    warnings = sum(result.fails(strict=True) for result in ran) - len(report.failures)
    skips = len(report.results) - len(ran)
    rest = [counted(warnings, "warning")] if warnings else []
    rest += ["no regression"] if changes is not None and not regressions else []
    rest += [f"{counted(len(ran), 'case')} ran", *([f"{skips:,} skipped"] if skips else [])]
    if wrong:
        return Headline("failed", f"Failed: {', '.join(wrong)} ({', '.join(rest)})")
    return Headline("warning" if warnings else "passed", f"Passed: {', '.join(rest)}")


def skips_by_reason(report: RunReport) -> list[Skip]:
    """The commonest first."""
    groups: dict[str, list[Result]] = defaultdict(list)
    for result in report.results:
        if not result.ran:
            groups[result.reason or "no reason was recorded"].append(result)
    ran = {result.fault for result in report.results if result.ran}
    return [
        Skip(reason, results, _who(results, ran) + on_targets(report, [r.target for r in results]))
        for reason, results in sorted(groups.items(), key=lambda group: -len(group[1]))
    ]


def _who(skipped: list[Result], ran: set[str]) -> str:
    """A fault of which nothing ran is always named, as the terminal's table has no row for it."""
    faults = sorted({result.fault for result in skipped}, key=lambda id: (id in ran, id))
    if len(faults) == 1 and faults[0] in ran:
        variants = list(dict.fromkeys(result.variant for result in skipped))
        return f"{faults[0]} ({listed(variants, _MOST_NAMED)})"
    return listed(faults, max(_MOST_NAMED, len(set(faults) - ran)))
