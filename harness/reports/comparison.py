"""What changed between two runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from ..errors import CannotRun
from .numbers import holds_nan, movement
from .result import Result, RunReport

Kind = Literal["regression", "improvement", "neutral"]
KINDS: tuple[Kind, ...] = get_args(Kind)
_MOST_MOVED = 8  # arrays named in one change

# How well a build serves the user who makes the mistake.
_MANNER_RANK = {"wrong-result": 0, "hang": 1, "crash": 1, "error": 2, "right-result": 3}
_MANNER_WORDS = {
    "wrong-result": "a silent wrong result",
    "hang": "a hang",
    "crash": "a bare crash",
    "error": "a clear error",
    "right-result": "the right result",
}


@dataclass(frozen=True)
class Change:
    kind: Kind
    fault: str
    case: str
    target: str
    what: str
    old: str | None  # the verdicts
    new: str | None
    upstream: str | None = None  # the commit that the build may be missing


def require_comparable(old: RunReport) -> None:
    if not any(result.ran for result in old.results):
        raise CannotRun("Nothing ran in the older report, so there is nothing to compare with.")
    if not old.complete:
        raise CannotRun(" ".join(["The older report's run did not finish.", *old.problems]))


def compare(old: RunReport, new: RunReport) -> list[Change]:
    """Regressions first. What a run that was stopped early did not reach is not one."""
    require_comparable(old)
    renamed = renamed_target(old, new)
    if not (renamed or set(old.labels) & set(new.labels)):
        raise CannotRun(
            f"The runs share no target: {', '.join(old.labels)} against {', '.join(new.labels)}. "
            "Give each the same name in both with --caffe LABEL=TARGET."
        )
    before = {(renamed.get(r.target, r.target), r.name): r for r in old.results}
    after = {(result.target, result.name): result for result in new.results}
    if not any(result.ran and key in after for key, result in before.items()):
        raise CannotRun(
            "Nothing was compared: no case that ran in the baseline is in the newer run. Select "
            "cases that it has, or add these to it with --save-baseline alone."
        )
    left_out = set(new.deselected)
    changes = []
    for (target, name), result in (before | after).items():
        was, now = before.get((target, name)), after.get((target, name))
        if now is None and (not new.complete or name in left_out or result.fault in left_out):
            continue
        for kind, what in _differences(was, now, new.strict):
            if kind == "regression" and now and now.known_failure:
                kind, what = "neutral", f"{what} (known failure: {now.known_failure})"
            upstream = result.upstream if kind == "regression" else None
            verdicts = (was.verdict if was else None, now.verdict if now else None)
            changes.append(Change(kind, result.fault, name, target, what, *verdicts, upstream))
    return sorted(changes, key=lambda change: (KINDS.index(change.kind), change.case))


def has_regression(changes: list[Change]) -> bool:
    return any(change.kind == "regression" for change in changes)


def renamed_target(old: RunReport, new: RunReport) -> dict[str, str]:
    """Targets pair by label, except that a lone one pairs with a lone one."""
    is_lone = len(old.targets) == len(new.targets) == 1
    return {old.labels[0]: new.labels[0]} if is_lone else {}


def _differences(
    was: Result | None, now: Result | None, strict: bool
) -> Iterator[tuple[Kind, str]]:
    if not (now and now.ran):
        if was and was.ran:
            yield "regression", "no longer runs" + (f": {now.reason}" if now else "")
        return
    if not (was and was.ran):
        kind: Kind = "regression" if now.fails(strict) else "improvement" if was else "neutral"
        yield kind, f"newly run: {_state(now)}"
        return
    if was.evidence == "gpu" and now.evidence != "gpu":
        yield "regression", "no longer runs on a physical GPU"
    if (was.verdict, was.manner, was.symptom_name) != (now.verdict, now.manner, now.symptom_name):
        seen = f": {now.symptom}" if now.symptom else ""
        yield _direction(was, now, strict), f"was {_state(was)}, now {_state(now)}{seen}"
    # A check that fails either way still records its numbers, so a second defect is not hidden.
    still_fails = now.step == "check" and was.fails() and now.fails()
    if (was.fails() or now.fails()) and not still_fails:
        return
    moved = [
        f"{name} {how}"
        for name, digest in was.numbers.items()
        if (how := movement(digest, now.numbers[name]) if name in now.numbers else "is gone")
    ]
    if moved:
        more = len(moved) - _MOST_MOVED
        yield "regression", "; ".join(moved[:_MOST_MOVED] + [f"and {more} more"] * (more > 0))
    elif not still_fails and (undefined := [n for n, d in now.numbers.items() if holds_nan(d)]):
        yield "regression", f"{undefined[0]} holds NaN, which agrees with nothing"


def _direction(was: Result, now: Result, strict: bool) -> Kind:
    if was.fails(strict) != now.fails(strict):
        return "regression" if now.fails(strict) else "improvement"
    if now.step != "trigger" or was.manner not in _MANNER_RANK or now.manner not in _MANNER_RANK:
        return "neutral"
    before, after = (
        (r.verdict == "absent", _MANNER_RANK[r.manner or ""] if r.verdict != "absent" else 0)
        for r in (was, now)
    )
    return "regression" if after < before else "improvement" if after > before else "neutral"


def _state(result: Result) -> str:
    if result.step != "trigger" or result.manner not in _MANNER_WORDS:
        return result.verdict
    named = f", {result.symptom_name}" if result.symptom_name else ""
    return f"{result.verdict} ({_MANNER_WORDS[result.manner or '']}{named})"
