"""One verdict, and the report that holds a run's verdicts."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

Step = Literal["trigger", "fix", "check"]
Verdict = Literal[
    "reproduced", "absent", "different-symptom", "unexpected", "confirmed", "failed", "skipped"
]
Evidence = Literal["cpu", "gpu", "emulated-gpu"]  # "gpu" is a physical one
Manner = Literal["right-result", "error", "crash", "hang", "wrong-result"]
StandIn = Literal["memory-budget", "emulated-gpu", "emulated-cudnn", "half-precision"]

VERDICTS: dict[Step, tuple[Verdict, ...]] = {
    "trigger": ("reproduced", "absent", "different-symptom", "unexpected", "skipped"),
    "fix": ("confirmed", "failed", "skipped"),
    "check": ("confirmed", "failed", "skipped"),
}


RECORDED = "recorded in the baseline"  # the reason for a known failure that nobody declared


class CodePlace(TypedDict):
    """In the code of a fork."""

    file: str  # relative to its tree
    line: int | None
    function: str | None


def case_name(fault: str, variant: str, form: str, device: str) -> str:
    """How a result is named to pytest, in messages and in `deselected`."""
    return f"{fault}[{variant}-{form}-{device}]"


@dataclass(kw_only=True)
class Result:
    """The fields are those of the JSON: see docs/reports.md."""

    fault: str
    variant: str
    target: str
    device: str
    step: Step
    form: str  # a fix's own name, else the step's
    verdict: Verdict
    evidence: Evidence | None  # None for a GPU case with no GPU to run on
    symptom: str | None = None  # the line seen
    signal: str | None = None
    reason: str | None = None
    later_failures: list[str] = field(default_factory=list)  # of its checks, after the first
    seconds: float = 0.0
    symptom_name: str | None = None  # which declared symptom it was
    manner: Manner | None = None  # what a user would have met
    stand_ins: list[StandIn] = field(default_factory=list)
    known_failure: str | None = None  # the reason that the fork declared, or RECORDED
    caffe_bug: bool = False  # its fault is in Caffe's source, and not in a job or an installation
    code: list[CodePlace] = field(default_factory=list)  # where to look, the likeliest first
    upstream: str | None = None
    notes: list[str] = field(default_factory=list)
    numbers: dict[str, list[float | None]] = field(default_factory=dict)  # digests, by name
    layers: dict[str, str] = field(default_factory=dict)  # how far it checks each layer type
    configurations: int = 0  # generated ones that it ran
    layer: str | None = None  # being set up when it died
    peak_memory: int | None = None
    traceback: str | None = None
    stack: list[str] = field(default_factory=list)
    log: str | None = None  # its end
    files: dict[str, str] = field(default_factory=dict)  # the reproducer's text files
    artifacts: str | None = None

    @property
    def name(self) -> str:
        return case_name(self.fault, self.variant, self.form, self.device)

    @property
    def ran(self) -> bool:
        return self.verdict != "skipped"

    @property
    def shows_bug(self) -> bool:
        return self.caffe_bug and self.verdict == "reproduced"

    def fails(self, strict: bool = False) -> bool:
        """Whether the verdict is a failure, known or not."""
        return self.verdict in ("unexpected", "failed") or (
            strict and self.verdict == "different-symptom"
        )


@dataclass
class RunReport:
    targets: list[dict[str, Any]] = field(default_factory=list)  # each has a `label`
    results: list[Result] = field(default_factory=list)
    deselected: list[str] = field(default_factory=list)  # case names and fault ids left out
    problems: list[str] = field(default_factory=list)  # why the run as a whole is no success
    strict: bool = False
    complete: bool = True  # whether every selected case was reached, on every target
    about: dict[str, dict[str, str]] = field(default_factory=dict)  # each fault's title and section
    selection: list[str] = field(default_factory=list)  # what --changed-since chose, and why
    unaffected: bool = False  # it chose nothing, which is a success

    def title_of(self, fault: str) -> str:
        return self.about.get(fault, {}).get("title", "")

    @property
    def labels(self) -> list[str]:
        return [target["label"] for target in self.targets]

    @property
    def failures(self) -> list[Result]:
        return [r for r in self.results if r.fails(self.strict) and not r.known_failure]

    @property
    def known_failures(self) -> list[Result]:
        return [r for r in self.results if r.fails(self.strict) and r.known_failure]

    @property
    def exit_status(self) -> int:
        if not (self.unaffected or any(result.ran for result in self.results)):
            return 2
        return 1 if self.failures or self.problems or not self.complete else 0
