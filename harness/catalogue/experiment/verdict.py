"""Judges an outcome as a trigger or as a fix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...reports.result import Verdict
from ..symptom import Symptom
from .outcome import Outcome


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str | None = None
    symptom: Symptom | None = None


def judge_fix(outcome: Outcome) -> Judgement:
    if outcome.kind == "skipped":
        return Judgement("skipped", outcome.detail)
    return (
        Judgement("confirmed") if outcome.kind == "right" else Judgement("failed", outcome.detail)
    )


def judge_trigger(
    outcome: Outcome, symptoms: Sequence[Symptom], fixed_form_passes: Callable[[], bool]
) -> Judgement:
    if outcome.kind == "skipped":
        return Judgement("skipped", outcome.detail)
    if outcome.kind == "right":
        return Judgement("absent", "the result was checked and is right")
    if outcome.kind == "wrong" and outcome.symptom in symptoms:
        return Judgement("reproduced", symptom=outcome.symptom)
    if outcome.kind != "died":
        return Judgement("unexpected", outcome.detail)
    run = outcome.run
    assert run
    if run.timed_out:
        return Judgement("unexpected", outcome.detail)
    seen = [symptom for symptom in symptoms if symptom.matches(run.errors, run.signal, run.log)]
    if run.signal == "SIGKILL" and not run.over_budget:
        seen = []  # someone else's kill says nothing about the cause
    for symptom in sorted(seen, key=lambda symptom: symptom.refusal):
        if symptom.refusal:
            return Judgement("absent", "this build refuses it with a clear error", symptom)
        return Judgement("reproduced", symptom=symptom)
    if not run.errors:
        return Judgement("unexpected", f"{run.ending}, which is not a declared symptom")
    if fixed_form_passes():
        return Judgement("different-symptom", "an undeclared error, and the fixed case passes")
    return Judgement("unexpected", "an undeclared error, and the fixed case does not pass")
