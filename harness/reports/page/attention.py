"""Regressions, failures and warnings, with all that the report holds about each."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from ..comparison import Change
from ..markup import add
from ..matrix import Column, outcome_word
from ..result import Result, RunReport
from ..troubles import place_text
from .rows import add_item, filter_keys


def add_attention(main: Element, report: RunReport, changes: Sequence[Change]) -> None:
    regressions: dict[tuple[str, str], list[Change]] = defaultdict(list)
    for change in changes:
        if change.kind == "regression":
            regressions[change.target, change.case].append(change)
    troubled = [
        (result, regressions.pop((result.target, result.name), []))
        for result in report.results
        if result.fails(strict=True) or (result.target, result.name) in regressions
    ]
    if not (troubled or regressions):
        return
    section = add(main, "section", style="group", id="attention")
    add(section, "h2", "Needs attention")
    for (target, case), lost in regressions.items():  # of cases that this run lacks
        item = add_item(section, "div", {"state": "failed", "target": target}, "failed")
        add(item, "b", f"{case} on {target}")
        _add_regressions(item, lost)
    groups: dict[str, Element] = {}
    troubled.sort(key=lambda each: (not each[1], filter_keys(each[0], report)["state"]))
    for result, worse in troubled:
        if result.fault not in groups:
            title = report.title_of(result.fault)
            group = add(section, "div", style="group", data_words=f"{result.fault} {title}")
            add(add(group, "h3", result.fault, "named"), "small", title)
            groups[result.fault] = group
        _add_result(groups[result.fault], result, worse, report)


def _add_regressions(parent: Element, changes: Sequence[Change]) -> None:
    for change in changes:
        missing = f" The build may be missing {change.upstream}" if change.upstream else ""
        add(parent, "span", f"regression: {change.what}.{missing}", "problem")


def _add_result(group: Element, result: Result, worse: Sequence[Change], report: RunReport) -> None:
    keys = filter_keys(result, report) | ({"state": "failed"} if worse else {})
    item = add_item(group, "details", keys, keys["state"])
    summary = add(item, "summary")
    add(summary, "b", outcome_word(result))
    add(summary, "span", f" {result.variant}, {result.form} on {Column.of(result).title(report)}")
    _add_regressions(summary, worse)
    for place in (worse[0].code if worse else result.code)[:1]:
        add(summary, "code", place_text(place), "code")
    add(summary, "samp", result.symptom or result.reason or "")
    facts = add(item, "dl")
    for term, value in _facts(result):
        if value:
            add(facts, "dt", term)
            add(facts, "dd", value)
    texts = {"Traceback": result.traceback, "Native stack": "\n".join(result.stack)}
    for title, text in (texts | {"The log's end": result.log}).items():
        if text:
            add(item, "h4", title)
            add(add(item, "div", style="ending"), "pre", text)
    if result.files:
        command = ["caffe-faults", "show", result.fault, "--out", "reproducer"]
        reproducer = add(item, "details", style="reproducer")
        add(reproducer, "summary", "Reproducer")
        add(reproducer, "p", "This writes it with its data:")
        add(reproducer, "pre", shlex.join([*command, "--device", result.device]))
        for name, text in result.files.items():
            file = add(reproducer, "details")
            add(file, "summary", name)
            add(file, "pre", text)


def _facts(result: Result) -> Iterator[tuple[str, str | None]]:
    yield "Case", result.name
    yield "Declared as", result.symptom_name
    yield "Reason", result.reason if result.symptom not in (None, result.reason) else None
    yield "Also fails", "\n".join(result.later_failures)
    yield "Code", "\n".join(map(place_text, result.code))
    yield "Signal", result.signal
    yield "Layer", result.layer
    yield "May be missing", result.upstream
    yield "Simulated", ", ".join(result.stand_ins)
    yield "Known failure", result.known_failure
    yield "Kept in", result.artifacts
