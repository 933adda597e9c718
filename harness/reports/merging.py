"""Joins the reports of separate jobs into one."""

from dataclasses import replace
from itertools import count
from pathlib import Path

from . import coverage
from .result import RunReport

_IDENTITY = ("library", "machine", "gpu", "python_version")


def merge(reports: list[tuple[Path, RunReport]]) -> RunReport:
    """Jobs that ran different cases on one build share its column. Others get their own."""
    merged = RunReport(strict=any(report.strict for _, report in reports))
    for path, report in reports:
        for target in report.targets:
            results = [result for result in report.results if result.target == target["label"]]
            label = _column_for(merged, target, {result.name for result in results}, path)
            coverage.add_target(merged, target | {"label": label})
            merged.results += [replace(result, target=label) for result in results]
        merged.about |= report.about
        merged.problems += [f"{path}: {problem}" for problem in report.problems]
        if report.exit_status == 2 and not report.problems:
            merged.problems.append(f"{path}: nothing ran")
    coverage.complete(merged)
    merged.complete = all(report.complete for _, report in reports)
    merged.deselected = sorted({name for _, report in reports for name in report.deselected})
    return merged


def _column_for(merged: RunReport, target: dict[str, object], names: set[str], path: Path) -> str:
    label = str(target["label"])
    existing = {other["label"]: other for other in merged.targets}
    if label not in existing:
        return label
    same_build = all(existing[label].get(key) == target.get(key) for key in _IDENTITY)
    if same_build and not any(r.target == label and r.name in names for r in merged.results):
        return label
    others = (f"{label} ({path.stem}{f' {n}' if n > 1 else ''})" for n in count(1))
    return next(other for other in others if other not in existing)
