"""The terminal's table: one line for each fault that ran, in the fullest wording that fits."""

import re
from collections.abc import Callable
from operator import attrgetter

from rich import box
from rich.table import Table
from rich.text import Text

from .matrix import STATES, Cell, Column, arrange, row_state
from .result import RunReport
from .streams import visible

STATE_STYLES = dict(zip(STATES, ("bold red", "yellow", "magenta", "green", "dim"), strict=True))
_GAP = 2
_LEAST_SYMPTOM_WIDTH = 20


def plain(text: str, style: str = "") -> Text:
    """Text from logs and files must not act as markup or as control codes."""
    return Text(visible(text), style)


def fault_table(report: RunReport, width: int) -> Table:
    columns, rows = arrange(report)
    rows = {fault: cells for fault, cells in rows.items() if row_state(cells) != "skipped"}
    # A GPU that is not there gets no column: the reasons below the table say more.
    present = {column.target for column in columns if column.evidence}
    columns = [column for column in columns if column.evidence or column.target not in present]
    one_target = len(report.targets) == 1
    titles = [c.device_title if one_target else f"{c.target}\n{c.device_title}" for c in columns]

    for name in ("text", "brief", "word"):
        wording = attrgetter(name)
        lines = [
            [plain(fault), *(_cell_text(cells, column, wording) for column in columns)]
            for fault, cells in rows.items()
        ]
        room = width - sum(max(map(len, texts)) + _GAP for texts in zip(*lines, strict=True))
        if room >= (_LEAST_SYMPTOM_WIDTH if one_target and name == "text" else 0):
            break

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    table.add_column("Fault", no_wrap=True)
    for title in titles:
        table.add_column(plain(title), overflow="fold")
    if one_target and room >= _LEAST_SYMPTOM_WIDTH:
        table.add_column("Symptom", no_wrap=True, max_width=room)
        for line, cells in zip(lines, rows.values(), strict=True):
            line.append(_first_symptom(cells))
    for line in lines:
        table.add_row(*line)
    return table


def _cell_text(cells: dict[Column, Cell], column: Column, wording: Callable[[Cell], str]) -> Text:
    if column in cells:
        return plain(wording(cells[column]), STATE_STYLES[cells[column].state])
    shown = any(other.evidence for other in cells if other.target == column.target)
    hidden = any(other.target == column.target for other in cells)
    return Text("skipped" if hidden and not shown else "-", "dim")


def _first_symptom(cells: dict[Column, Cell]) -> Text:
    results = [result for cell in cells.values() for result in cell.results if result.symptom]
    worst = min(results, key=lambda result: not result.fails(), default=None)
    return plain(re.sub(r"^\S+:\d+\] |\n.*", "", worst.symptom or "") if worst else "")
