"""Brings a baseline up to date without losing what a run did not cover."""

from dataclasses import replace
from pathlib import Path

from ..errors import CannotRun
from .comparison import renamed_target
from .result import RunReport
from .storage import load_report


def baseline_to_update(path: Path) -> RunReport:
    """What the file holds now. Refuses one that saving a baseline would cut down."""
    if not (path.is_file() and path.stat().st_size):
        return RunReport()
    advice = "Delete it, or give --save-baseline another name."
    try:
        earlier = load_report(path)
    except CannotRun as error:
        raise CannotRun(f"{error} {advice}") from None
    if any("library" in target for target in earlier.targets):
        raise CannotRun(f"{path} is a full report, which a baseline would overwrite. {advice}")
    return earlier


def updated(earlier: RunReport, run: RunReport) -> RunReport:
    """The run's results, and the earlier ones of other cases and targets."""
    renamed = renamed_target(earlier, run)
    rows = [replace(row, target=renamed.get(row.target, row.target)) for row in earlier.results]
    tried = [result for result in run.results if result.evidence]  # not on a GPU that is absent
    covered = {(result.target, result.name) for result in tried}
    # Only a run of everything shows that a fault has lost a variant.
    whole = set() if run.deselected else {(r.target, r.fault, r.device) for r in tried}
    kept = [
        row
        for row in rows
        if (row.target, row.name) not in covered
        and (row.target, row.fault, row.device) not in whole
    ]
    used = {*run.labels, *(row.target for row in kept)}
    labels = [label for label in dict.fromkeys([*earlier.labels, *run.labels]) if label in used]
    return RunReport([{"label": label} for label in labels], [*kept, *tried])
