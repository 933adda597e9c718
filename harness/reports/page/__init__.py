"""A run as one HTML page, with its parts in the order in which a reader needs them.

page.js hides each `item` that the search or a filter rules out, and each `group` left without one.
"""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from .. import coverage
from ..comparison import Change
from ..markup import add, write_page
from ..matrix import STATES, Column, arrange, caveats, describe_target, totals
from ..overview import PATCH_ADVICE, bugs_by_target, gpu_use, headline, skips_by_reason
from ..result import RunReport
from .attention import add_attention
from .families import add_families
from .rows import add_item, filter_keys

_STATES = dict(
    zip(STATES, ("Failed", "Warnings", "Caffe's bugs", "Passed", "Skipped"), strict=True)
)
_DEPTHS = {
    "gradient": "Gradients and forward pass",
    "forward": "Forward pass alone",
    "none": "Not checked",
}


def save_page(report: RunReport, path: Path, changes: Sequence[Change] | None = None) -> None:
    body, verdict = Element("body"), headline(report, changes)
    columns, rows = arrange(report)
    header = add(body, "header", style=verdict.state)
    add(header, "p", "caffe-faults")
    add(header, "h1", verdict.text)
    add(header, "p", gpu_use(report), "gpu")
    add(header, "p", totals(report))
    for problem in report.problems:
        add(header, "p", problem, "problem")
    facts = add(body, "ul", style="facts")
    for line in [*map(describe_target, report.targets), *caveats(report)]:
        add(facts, "li", line)
    nav = add(body, "nav")
    _add_filters(body, columns)
    main = add(body, "main")
    add_attention(main, report, changes or ())
    _add_other_changes(main, changes or ())
    _add_bugs(main, report)
    add_families(main, report, columns, rows)
    _add_skips(main, report)
    _add_layers(main, report)
    for section in main:
        add(nav, "a", section.findtext("h2", ""), href=f"#{section.get('id')}")
    css, script = (Path(__file__).with_name(name).read_text() for name in ("page.css", "page.js"))
    write_page(path, f"report: {verdict.text}", body, css, script)


def _add_filters(body: Element, columns: Sequence[Column]) -> None:
    form = add(body, "form", role="search", hidden="")  # until the script can serve it
    hint = "Search faults, symptoms and layers"
    add(form, "input", type="search", name="words", placeholder=hint, aria_label=hint)
    choices = {
        "state": _STATES,
        "target": {column.target: column.target for column in columns},
        "device": {column.device_title: column.device_title for column in columns},
    }
    for name, options in choices.items():
        if len(options) > 1:
            select = add(form, "select", name=name, aria_label=name.title())
            for value, text in {"": f"Any {name}", **options}.items():
                add(select, "option", text, value=value)
    add(form, "output")


def _add_other_changes(main: Element, changes: Sequence[Change]) -> None:
    if others := [change for change in changes if change.kind != "regression"]:
        section = add(main, "section", style="group", id="changes")
        add(section, "h2", "Other changes")
        for change in others:
            text = f"{change.kind}: {change.case} on {change.target}: {change.what}."
            add(section, "p", text, "item", data_target=change.target)


def _add_bugs(main: Element, report: RunReport) -> None:
    if not any(result.shows_bug for result in report.results):
        return
    section = add(main, "section", style="group", id="bugs")
    add(section, "h2", "Bugs that this Caffe has")
    add(section, "p", PATCH_ADVICE)
    for bugs in bugs_by_target(report):
        group = add(section, "div", style="group")
        add(group, "h3", bugs.text)
        for fault in bugs.faults:
            item = add_item(group, "div", {"state": "bug", "target": bugs.target}, "named", fault)
            add(item, "small", report.title_of(fault))


def _add_skips(main: Element, report: RunReport) -> None:
    if skips := skips_by_reason(report):
        section = add(main, "section", style="group", id="skips")
        add(section, "h2", "Skipped (a skip is not a pass)")
        for skip in skips:
            group = add(section, "details", style="group", data_words=skip.reason)
            summary = add(group, "summary", skip.reason, "named")
            add(summary, "small", f"{len(skip.results)} skipped: {skip.who}")
            for result in skip.results:
                keys = filter_keys(result, report)
                add_item(group, "div", keys, text=f"{result.name} on {result.target}")


def _add_layers(main: Element, report: RunReport) -> None:
    if not (targets := coverage.checked_targets(report)):
        return
    section = add(main, "section", style="group", id="layers")
    add(section, "h2", "Layer coverage")
    for target in targets:
        keys = {"target": target["label"]}
        failures = (result for result in report.failures if result.target == target["label"])
        failed = {name for result in failures for name in result.layers}
        remarks = target.get("unchecked_layers", {}) | dict.fromkeys(failed, "in a failed case")
        part = add(section, "div", style="group")
        add(part, "h3", target["label"])
        for depth, title in _DEPTHS.items():
            if names := [name for name, got in target.get("layers", {}).items() if got == depth]:
                group = add(part, "div", style="group")
                add(group, "h4", f"{title}: {len(names)} of {len(target['layers'])}")
                listing = add(group, "ul", style="layers")
                for name in names:
                    state = {"state": "failed"} if name in failed else {}
                    item = add_item(listing, "li", keys | state, text=name)
                    if name in remarks:
                        add(item, "small", remarks[name])
        for line in coverage.kernel_lines(target):
            add_item(part, "p", keys, text=line)
