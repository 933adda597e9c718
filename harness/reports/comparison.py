"""What changed between two runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, get_args

from ..errors import CannotRun
from .numbers import holds_nan, movement
from .result import RECORDED, CodePlace, Result, RunReport
from .symptoms import same_symptom, steady_symptom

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
    symptom: str | None = None  # the newer run's
    code: list[CodePlace] = field(default_factory=list)


def require_comparable(old: RunReport) -> None:
    if not any(result.ran for result in old.results):
        raise CannotRun("Nothing ran in the older report, so there is nothing to compare with.")
    if not old.complete:
        raise CannotRun(" ".join(["The older report's run did not finish.", *old.problems]))


def compare(old: RunReport, new: RunReport) -> list[Change]:
    """Regressions first, and one to a case. What a stopped run did not reach is not one."""
    require_comparable(old)
    renamed = renamed_target(old, new)
    if not (renamed or set(old.labels) & set(new.labels)):
        raise CannotRun(
            f"The runs share no target: {', '.join(old.labels)} against {', '.join(new.labels)}. "
            "Give each the same name in both with --caffe LABEL=TARGET."
        )
    before = _by_case(old, new)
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
        found = list(_differences(was, now, new.strict))
        for kind in dict.fromkeys(kind for kind, _ in found):
            what = "; ".join(what for each, what in found if each == kind)
            upstream = result.upstream if kind == "regression" else None
            verdicts = (was.verdict if was else None, now.verdict if now else None)
            seen = (now.symptom, _code_to_blame(was, now)) if now else ()
            changes.append(
                Change(kind, result.fault, name, target, what, *verdicts, upstream, *seen)
            )
    return sorted(changes, key=lambda change: (KINDS.index(change.kind), change.case))


def accept_failures(old: RunReport, new: RunReport, changes: list[Change]) -> None:
    """Makes known each failure that `old` records and that is unchanged. No changed one is."""
    before = _by_case(old, new)
    regressed = {(change.target, change.case) for change in changes if change.kind == "regression"}
    for now in (result for result in new.results if result.fails(new.strict)):
        was = before.get((now.target, now.name))
        if (now.target, now.name) in regressed:
            now.known_failure = None
        elif _is_declared(now):
            continue
        elif was and was.fails(new.strict) and steady_symptom(was):
            now.known_failure = RECORDED
        else:
            now.known_failure = None


def has_regression(changes: list[Change]) -> bool:
    return any(change.kind == "regression" for change in changes)


def renamed_target(old: RunReport, new: RunReport) -> dict[str, str]:
    """Targets pair by label, except that a lone one pairs with a lone one."""
    is_lone = len(old.targets) == len(new.targets) == 1
    return {old.labels[0]: new.labels[0]} if is_lone else {}


def _by_case(old: RunReport, new: RunReport) -> dict[tuple[str, str], Result]:
    """The older results, under the newer run's labels."""
    renamed = renamed_target(old, new)
    return {(renamed.get(r.target, r.target), r.name): r for r in old.results}


def _is_declared(result: Result) -> bool:
    return result.known_failure not in (None, RECORDED)


def _differences(
    was: Result | None, now: Result | None, strict: bool
) -> Iterator[tuple[Kind, str]]:
    if not (now and now.ran):
        if was and was.ran:
            yield "regression", "no longer runs" + (f": {now.reason}" if now else "")
        return
    if was and was.ran and was.evidence == "gpu" and now.evidence != "gpu":
        yield "regression", "no longer runs on a physical GPU"
    starts_to_fail = now.fails(strict) and not (was and was.fails(strict))
    if starts_to_fail and _is_declared(now):
        yield "neutral", f"now {_state(now)} (known failure: {now.known_failure})"
    elif not (was and was.ran):
        kind: Kind = "regression" if starts_to_fail else "improvement" if was else "neutral"
        yield kind, f"newly run: {_state(now)}"
    elif was.fails(strict) and now.fails(strict):
        yield from _failure_differences(was, now)
    elif (was.verdict, was.manner, was.symptom_name) != (now.verdict, now.manner, now.symptom_name):
        yield _direction(was, now, strict), f"was {_state(was)}, now {_state(now)}"
    # A case that fails still records its numbers, so that it hides no second defect.
    if not (was and was.ran) or (was.fails() and not now.fails()):
        return
    if moved := [f"{name} {how}" for name, how in _moved(was, now).items()]:
        more = len(moved) - _MOST_MOVED
        yield "regression", "; ".join(moved[:_MOST_MOVED] + [f"and {more} more"] * (more > 0))
    elif not now.fails() and (undefined := [n for n, d in now.numbers.items() if holds_nan(d)]):
        yield "regression", f"{undefined[0]} holds NaN, which agrees with nothing"


def _failure_differences(was: Result, now: Result) -> Iterator[tuple[Kind, str]]:
    recorded = steady_symptom(was)
    if (was.verdict, was.manner) != (now.verdict, now.manner):
        manners = (_MANNER_WORDS.get(each.manner or "", each.verdict) for each in (was, now))
        yield "regression", "fails in another way: was {}, now {}".format(*manners)
    elif recorded and not same_symptom(was, now):
        lines = steady_symptom(now).splitlines()
        gone = next((line for line in recorded.splitlines() if line not in lines), None)
        yield "regression", f"its symptom was: {gone}" if gone else "more of its checks fail"


def _moved(was: Result, now: Result) -> dict[str, str]:
    """How, by the array's name. A case that has begun to fail may stop before it records one."""
    gone = None if now.fails() and not was.fails() else "is gone"
    return {
        name: how
        for name, digest in was.numbers.items()
        if (how := movement(digest, now.numbers[name]) if name in now.numbers else gone)
    }


def _code_to_blame(was: Result | None, now: Result) -> list[CodePlace]:
    """The forward pass if an output moved, and the backward pass if only gradients did."""
    moved = [name for name in _moved(was, now) if name in now.numbers] if was else []
    if not moved:
        return now.code
    step = "Backward" if all("gradient" in name for name in moved) else "Forward"
    return [place for place in now.code if step in (place["function"] or "")] or now.code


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
