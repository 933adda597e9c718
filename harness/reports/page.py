"""One self-contained HTML page. It is built as a tree, so that text can only ever be text."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from . import coverage
from .comparison import Change
from .files import write_atomically
from .matrix import Cell, Column, arrange, caveats, describe_target, totals
from .result import Report, Result

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def save_page(report: Report, path: Path, changes: Sequence[Change] | None = None) -> None:
    html = Element("html", lang="en")
    head, body = SubElement(html, "head"), SubElement(html, "body")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", {"http-equiv": "Content-Security-Policy", "content": _POLICY})
    SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    _add(head, "title", "caffe-faults report")
    _add(head, "style", Path(__file__).with_suffix(".css").read_text())
    _add(body, "h1", "caffe-faults")
    _add(body, "p", totals(report))
    for problem in report.problems:
        _add(body, "p", problem, "problem")
    facts = SubElement(body, "ul")
    for line in [*map(describe_target, report.targets), *coverage.lines(report), *caveats(report)]:
        _add(facts, "li", line)
    if changes is not None:
        _add_changes(body, changes)
    _add_matrix(body, report)
    write_atomically(path, "<!doctype html>\n" + tostring(html, "unicode", method="html"))


def _add(parent: Element, tag: str, text: str = "", style: str = "", **more: str) -> Element:
    element = SubElement(parent, tag, {**more, "class": style} if style else more)
    element.text = text
    return element


def _add_changes(body: Element, changes: Sequence[Change]) -> None:
    _add(body, "h2", "Changes" if changes else "No changes")
    listing = SubElement(body, "ul", id="changes")
    for change in changes:
        missing = f" The build may be missing {change.upstream}" if change.upstream else ""
        text = f"{change.kind}: {change.case} on {change.target}: {change.what}.{missing}"
        _add(listing, "li", text, change.kind)


def _add_matrix(body: Element, report: Report) -> None:
    columns, rows = arrange(report)
    table = SubElement(body, "table")
    header = SubElement(SubElement(table, "thead"), "tr")
    for title in ["Fault", *map(_title, columns)]:
        _add(header, "th", title, scope="col")
    table_body = SubElement(table, "tbody")
    for row_number, (fault, cells) in enumerate(rows.items()):
        row = SubElement(table_body, "tr")
        _add(row, "th", fault, scope="row")
        for column_number, column in enumerate(columns):
            if column not in cells:
                _add(row, "td")
                continue
            cell, anchor = cells[column], f"cell-{row_number}-{column_number}"
            _add(_add(row, "td", style=cell.state), "a", cell.text, href=f"#{anchor}")
            panel = _add(body, "section", style="panel", id=anchor)
            _add(panel, "a", "Close", "close", href="#matrix")  # no such id: the page stays put
            _add(panel, "h2", f"{fault} on {_title(column)}")
            for result in cell.results:
                _add_result(SubElement(panel, "article"), result, report.strict)


def _title(column: Column) -> str:
    return f"{column.target}, {column.device_title}"


def _add_result(article: Element, result: Result, strict: bool) -> None:
    heading = f"{result.variant}, {result.form}: {result.verdict}"
    _add(article, "h3", heading, Cell([result], strict).state)
    facts = SubElement(article, "dl")
    for term, value in _facts(result):
        if value:
            _add(facts, "dt", term)
            _add(facts, "dd", value)
    if result.log:
        _add(_folded(article, "Log"), "pre", result.log, "log")
    if result.files:
        reproducer = _folded(article, "Reproducer")
        command = ["caffe-faults", "show", result.fault, "--out", "reproducer"]
        _add(reproducer, "p", "This writes it with its data:")
        _add(reproducer, "pre", shlex.join([*command, "--device", result.device]))
        for name, text in result.files.items():
            _add(reproducer, "h4", name)
            _add(reproducer, "pre", text)


def _folded(parent: Element, title: str) -> Element:
    details = SubElement(parent, "details")
    _add(details, "summary", title)
    return details


def _facts(result: Result) -> Iterator[tuple[str, str | None]]:
    yield "Symptom", result.symptom
    yield "Declared as", result.symptom_name
    yield "Reason", result.reason if result.reason != result.symptom else None
    yield "Signal", result.signal
    yield "Layer", result.layer
    yield "Stand-ins", ", ".join(result.stand_ins)
    yield "Known failure", result.known_failure
    yield "Kept in", result.artifacts
