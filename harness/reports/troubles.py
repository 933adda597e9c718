"""Failures and regressions, each told once for all the cases that share it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .comparison import Change
from .result import CodePlace, Result, RunReport


@dataclass
class CaseTrouble:
    word: str  # a verdict, or "regression"
    told: tuple[str, ...]
    code: list[CodePlace]
    cases: list[tuple[str, str]] = field(default_factory=list)  # each one's name and target

    @property
    def title(self) -> str:
        name, target = self.cases[0]
        others = f", and {len(self.cases) - 1} more like it" if self.cases[1:] else ""
        return f"{self.word}: {name} on {target}{others}"


def place_text(place: CodePlace) -> str:
    line, function = place["line"], place["function"]
    return place["file"] + (f":{line}" if line else "") + (f" ({function})" if function else "")


def troubles(report: RunReport, changes: Sequence[Change] | None) -> list[CaseTrouble]:
    """Regressions first."""
    regressions: dict[tuple[str, str], list[Change]] = defaultdict(list)
    for change in changes or ():
        if change.kind == "regression":
            regressions[change.case, change.target].append(change)
    failures = {(result.name, result.target): result for result in report.failures}
    found = []
    for case, worse in regressions.items():
        first, result = worse[0], failures.pop(case, None)
        told = _told(result) if result else [first.symptom, _missing(first.upstream)]
        texts = tuple(filter(None, [*(change.what for change in worse), *told]))
        found.append((first.fault, CaseTrouble("regression", texts, first.code, [case])))
    return _merged(found) + of_results(failures.values())


def of_results(results: Iterable[Result]) -> list[CaseTrouble]:
    return _merged(
        (
            r.fault,
            CaseTrouble(r.verdict, tuple(filter(None, _told(r))), r.code, [(r.name, r.target)]),
        )
        for r in results
    )


def _told(result: Result) -> list[str | None]:
    kept = result.artifacts and f"Its folder: {result.artifacts}"
    later = "\n".join(result.later_failures)
    return [*dict.fromkeys([result.symptom, result.reason]), later, _missing(result.upstream), kept]


def _missing(upstream: str | None) -> str | None:
    return upstream and f"The build may be missing {upstream}"


def _merged(by_fault: Iterable[tuple[str, CaseTrouble]]) -> list[CaseTrouble]:
    alike: dict[object, CaseTrouble] = {}
    for fault, trouble in by_fault:
        files = tuple(place["file"] for place in trouble.code)
        if (first := alike.setdefault((fault, trouble.told, files), trouble)) is not trouble:
            first.cases += trouble.cases
    return list(alike.values())
