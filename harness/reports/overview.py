"""What a reader wants first, in the terminal and on the page: the verdict, bugs and skips."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .comparison import Change
from .matrix import on_targets
from .result import Result, RunReport
from .wording import counted, listed

_MOST_NAMED = 6
PATCH_ADVICE = "`caffe-faults patch TREE` prints their fixes for a source tree."
_WHERE = {"gpu": "ran on a card", "emulated-gpu": "ran on the emulation, not on a card"}


class Headline(NamedTuple):
    state: str  # as a cell's
    text: str


class Bugs(NamedTuple):
    target: str
    faults: list[str]
    text: str


class Skip(NamedTuple):
    reason: str
    results: list[Result]
    who: str


def headline(report: RunReport, changes: Sequence[Change] | None = None) -> Headline:
    ran = [result for result in report.results if result.ran]
    if report.unaffected and not report.problems:
        return Headline("passed", "Nothing was run: the changes affect no case")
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
    bugs = len({result.fault for result in ran if result.shows_bug})
    known = len(report.known_failures)
    has = [counted(bugs, "known bug")] if bugs else []
    has += [counted(known, "known failure")] if known else []
    warnings = sum(result.fails(strict=True) for result in ran) - len(report.failures) - known
    skips = len(report.results) - len(ran)
    rest = [counted(warnings, "warning")] if warnings else []
    rest += ["no regression"] if changes is not None and not regressions else []
    rest += [f"{counted(len(ran), 'case')} ran", *([f"{skips:,} skipped"] if skips else [])]
    if wrong:
        return Headline("failed", f"Failed: {', '.join(wrong)} ({', '.join(has + rest)})")
    if has:
        who = "these builds have" if report.targets[1:] else "this Caffe has"
        text = f"No new failure, but {who} {' and '.join(has)} ({', '.join(rest)})"
        return Headline("warning" if known or warnings else "bug", text)
    return Headline("warning" if warnings else "passed", f"Passed: {', '.join(rest)}")


def gpu_use(report: RunReport) -> str:
    """By the cases that ran, and not by what a build could have run."""
    labels = defaultdict(list)
    for label in report.labels:
        seen = {
            result.evidence for result in report.results if result.target == label and result.ran
        }
        where = next((text for name, text in _WHERE.items() if name in seen), "did not run")
        labels[where].append(label)
    if not labels:
        return "GPU code did not run."
    return " ".join(
        f"GPU code{f' of {listed(named)}' if len(labels) > 1 else ''} {where}."
        for where, named in labels.items()
    )


def bugs_by_target(report: RunReport) -> Iterator[Bugs]:
    """Of each target on which one was tried."""
    for label in report.labels:
        results = [r for r in report.results if r.target == label and r.caffe_bug]
        triggers = [result for result in results if result.step == "trigger"]
        if tried := {result.fault for result in triggers if result.ran}:
            faults = sorted({result.fault for result in triggers if result.shows_bug})
            text = f"Bugs in Caffe's source: {label} has {len(faults)} of the {len(tried)} tried"
            untried = len({result.fault for result in triggers} - tried)
            yield Bugs(label, faults, text + (f" ({untried} more skipped)" if untried else ""))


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
