"""Results arranged as faults by builds and devices, for the terminal and the page."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from .result import Result, RunReport
from .wording import counted

_BRIEF = {"fix confirmed": "fixed", "check confirmed": "confirmed", "bug reproduced": "bug"}
_PLURALS = {"fix": "fixes", "check": "checks", "bug": "bugs", "failure": "failures"}
STATES = ("failed", "warning", "bug", "passed", "skipped")  # in the order of listing
STAND_INS = {
    "memory-budget": "The memory budget's SIGKILL is the harness's, in place of the kernel's.",
    "emulated-gpu": "emulated-gpu results ran Caffe's GPU code on the CPU, not on a GPU.",
    "emulated-cudnn": "emulated-cudnn results used a model of cuDNN, not NVIDIA's library.",
    "half-precision": "half-precision results used a simulation of it, not a GPU's.",
}


@dataclass(frozen=True)
class Column:
    target: str
    device: str
    evidence: str | None

    @classmethod
    def of(cls, result: Result) -> "Column":
        return cls(result.target, result.device, result.evidence)

    def title(self, report: RunReport) -> str:
        return f"{self.target}, {self.device_title}" if report.targets[1:] else self.device_title

    @property
    def device_title(self) -> str:
        return {"cpu": "CPU", "gpu": "GPU"}.get(self.evidence or "", self.evidence or "no GPU")


@dataclass(frozen=True)
class Cell:
    results: list[Result]
    strict: bool

    @property
    def state(self) -> str:
        """One of STATES."""
        if any(result.fails(self.strict) and not result.known_failure for result in self.results):
            return "failed"
        if any(result.fails(strict=True) for result in self.results):
            return "warning"
        if any(result.shows_bug for result in self.results):
            return "bug"
        return "passed" if any(result.ran for result in self.results) else "skipped"

    @property
    def counts(self) -> Counter[str]:
        """Triggers first, skips last."""
        order = sorted(self.results, key=lambda r: (not r.ran, r.step != "trigger"))
        return Counter(outcome_word(result) for result in order)

    @property
    def text(self) -> str:
        """Such as "2 reproduced, 3 fixes confirmed"."""
        if self.state == "skipped":
            return "skipped"
        return ", ".join(f"{n} {_plural(word, n)}" for word, n in self.counts.items())

    @property
    def brief(self) -> str:
        """Such as "reproduced, fixed"."""
        words = [_BRIEF.get(word, word) for word in self.counts if word != "skipped"]
        if {"reproduced", "bug"} & {*words} and "absent" in words:
            words.remove("absent")  # some variant shows it, so the build is not immune
        return ", ".join(words) or "skipped"

    @property
    def word(self) -> str:
        return {"passed": "ok", "failed": "FAILED"}.get(self.state, self.state)


def row_state(cells: Mapping[Column, Cell]) -> str:
    return min((cell.state for cell in cells.values()), key=STATES.index)


def outcome_word(result: Result) -> str:
    if result.known_failure and result.fails(strict=True):
        return "known failure"
    if result.shows_bug:
        return "bug reproduced"
    if result.step == "trigger" or not result.ran:
        return result.verdict
    return f"{result.step} {result.verdict}"


def _plural(word: str, count: int) -> str:
    return word if count == 1 else " ".join(_PLURALS.get(part, part) for part in word.split())


def arrange(report: RunReport) -> tuple[list[Column], dict[str, dict[Column, Cell]]]:
    """The columns, and each fault's cells, with the faults that failed first."""
    grouped: dict[str, dict[Column, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in report.results:
        grouped[result.fault][Column.of(result)].append(result)
    labels = report.labels
    columns = sorted(
        {column for row in grouped.values() for column in row},
        key=lambda column: (labels.index(column.target), column.device, column.evidence or ""),
    )
    rows = {
        fault: {column: Cell(results, report.strict) for column, results in row.items()}
        for fault, row in sorted(grouped.items())
    }
    return columns, dict(sorted(rows.items(), key=lambda row: STATES.index(row_state(row[1]))))


def totals(report: RunReport) -> str:
    """The run in one line."""
    shown = {(r.fault, r.caffe_bug) for r in report.results if r.verdict == "reproduced"}
    kinds = Counter("bug" if is_bug else "mistake" for _, is_bug in shown)
    places = {"mistake": "jobs and installations", "bug": "Caffe"}
    faults = [f"{counted(kinds[kind], kind)} in {places[kind]}" for kind in places if kinds[kind]]
    generated = sum(result.configurations for result in report.results)
    tried = f" {generated:,} generated configurations were tried." if generated else ""
    results = Cell(report.results, report.strict).text or "none"
    return f"Reproduced {', and '.join(faults)}. " * bool(faults) + f"Results: {results}.{tried}"


def describe_target(target: dict[str, object]) -> str:
    """The library that was loaded, and where."""
    if "library" not in target:
        return str(target["label"])
    where = f"Python {target.get('python_version')}, {target.get('machine')}"
    made_by = f", toolchain: {target['toolchain']}" if target.get("toolchain") else ""
    return f"{target['label']}: {target['library']} ({where}){made_by}"


def caveats(report: RunReport) -> list[str]:
    """What a reader must know before trusting the table."""
    used = {stand_in for result in report.results for stand_in in result.stand_ins}
    lines = [text for name, text in STAND_INS.items() if name in used]
    remarks: dict[tuple[str, str], list[str]] = defaultdict(list)
    for target in report.targets:
        if target.get("scope"):
            remarks["Container", target["scope"]].append(target["label"])
    for result in report.results:
        for note in result.notes:
            remarks[result.fault, note].append(result.target)
    for (subject, remark), labels in remarks.items():
        lines.append(f"{subject}{on_targets(report, labels)}: {remark}")
    return lines


def on_targets(report: RunReport, labels: list[str]) -> str:
    """Such as " on a, b". Nothing where it holds for every target."""
    named = list(dict.fromkeys(labels))
    return f" on {', '.join(named)}" if len(named) < len(report.targets) else ""
