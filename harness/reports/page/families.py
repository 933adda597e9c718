"""Every fault by family, with a cell for each build and device, and a line for each result."""

from collections import Counter
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

from ..markup import add
from ..matrix import Cell, Column, outcome_word, row_state
from ..result import RunReport
from ..wording import counted
from .rows import add_item, filter_keys

_MOST_FAULTS_UNFOLDED = 30
_MOST_COLUMNS_IN_FULL = 4

Row = Mapping[Column, Cell]


def add_families(
    main: Element, report: RunReport, columns: Sequence[Column], rows: Mapping[str, Row]
) -> None:
    families: dict[str, list[str]] = {each.get("section", ""): [] for each in report.about.values()}
    for fault in rows:
        families.setdefault(report.about.get(fault, {}).get("section", ""), []).append(fault)
    section = add(main, "section", style="group", id="faults")
    add(section, "h2", "Faults and checks")
    for title, faults in families.items():
        if not faults:
            continue
        family = add(section, "details", style="group family", data_words=title)
        if len(rows) <= _MOST_FAULTS_UNFOLDED:
            family.set("open", "")
        summary = add(family, "summary")
        add(summary, "b", title or "Other")
        for state, count in Counter(row_state(rows[fault]) for fault in faults).items():
            text = counted(count, state) if state in ("bug", "warning") else f"{count} {state}"
            add(summary, "span", text, f"count {state}")
        heading = add(family, "div", style="row heading", aria_hidden="true")
        for name in ["", *(column.title(report) for column in columns)]:
            add(heading, "span", name)
        for fault in faults:
            _add_fault(family, fault, report, columns, rows[fault])


def _add_fault(
    family: Element, fault: str, report: RunReport, columns: Sequence[Column], cells: Row
) -> None:
    title = report.title_of(fault)
    group = add(family, "details", style="group fault", data_words=f"{fault} {title}")
    row = add(group, "summary", style="row")
    add(add(row, "span", fault, "named"), "small", title)
    for column in columns:
        if cell := cells.get(column):
            text = cell.brief if columns[_MOST_COLUMNS_IN_FULL:] else cell.text
            add(row, "span", text, cell.state, title=column.title(report))
        else:
            add(row, "span")
    for column in filter(cells.__contains__, columns):
        part = add(group, "div", style="group")
        add(part, "h4", column.title(report))
        for result in cells[column].results:
            item = add_item(part, "div", filter_keys(result, report))
            add(item, "b", outcome_word(result))
            add(item, "span", f" {result.variant}, {result.form}")
            if told := result.symptom or result.reason:
                add(item, "samp", told)
            if result.stand_ins:
                add(item, "small", f" Simulated: {', '.join(result.stand_ins)}")
