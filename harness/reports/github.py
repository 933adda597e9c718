"""Annotations and a short job summary, where a run is a step of a GitHub workflow."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from .comparison import Change
from .markup import add
from .overview import PATCH_ADVICE, bugs_by_target, gpu_use, headline
from .result import RunReport
from .streams import visible
from .troubles import CaseTrouble, of_results, place_text, troubles

_MOST_ANNOTATIONS = 10  # GitHub shows no more for one step
_MOST_LISTED = 20
_MOST_CHARACTERS = 1000
_IN_MESSAGE = {ord(each): f"%{ord(each):02X}" for each in "%\r\n"}
_IN_PROPERTY = _IN_MESSAGE | {ord(each): f"%{ord(each):02X}" for each in ":,"}


def annotations(report: RunReport, changes: Sequence[Change] | None = None) -> Iterator[str]:
    """Lines for standard output."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    for trouble in troubles(report, changes)[:_MOST_ANNOTATIONS]:
        yield _error("\n".join(trouble.told), **_in_workspace(trouble, report), title=trouble.title)
    for problem in report.problems:
        yield _error(problem, title="caffe-faults")


def _error(message: str, **properties: str) -> str:
    pairs = (f"{name}={visible(text).translate(_IN_PROPERTY)}" for name, text in properties.items())
    return f"::error {','.join(pairs)}::{visible(message).translate(_IN_MESSAGE)}"


def _in_workspace(trouble: CaseTrouble, report: RunReport) -> dict[str, str]:
    trees = {target["label"]: target.get("source_tree") for target in report.targets}
    tree = trees.get(trouble.cases[0][1])
    if not (tree and trouble.code):
        return {}
    place = trouble.code[0]
    file = Path(tree, place["file"]).resolve()
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    if not file.is_relative_to(workspace):
        return {}
    line = {"line": str(place["line"])} if place["line"] else {}
    return {"file": str(file.relative_to(workspace)), **line}


def write_job_summary(report: RunReport, changes: Sequence[Change] | None = None) -> None:
    """It is one line of HTML, in which no text can act as Markdown."""
    if not (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    body = Element("div")
    add(body, "h3", f"caffe-faults: {headline(report, changes).text}")
    for text in [gpu_use(report), *report.selection, *report.problems]:
        add(body, "p", text)
    _add_troubles(body, "Failures", troubles(report, changes))
    _add_troubles(body, "Known failures", of_results(report.known_failures))
    for bugs in (each for each in bugs_by_target(report) if each.faults):
        add(body, "p", f"{bugs.text}: {', '.join(bugs.faults)}. {PATCH_ADVICE}")
    html = tostring(body, "unicode", method="html").replace("\n", "&#10;")
    try:
        with open(path, "a", encoding="utf-8") as summary:
            summary.write(f"\n{html}\n\n")
    except OSError as error:  # as in a container that was given the variable, and not the file
        print(f"No job summary was written to {path}: {error.strerror}.", file=sys.stderr)


def _add_troubles(body: Element, title: str, found: Sequence[CaseTrouble]) -> None:
    if found:
        add(body, "h4", title)
    for trouble in found[:_MOST_LISTED]:
        item = add(body, "details")
        where = "".join(f" at {place_text(place)}" for place in trouble.code[:1])
        add(item, "summary", trouble.title + where)
        add(item, "pre", "\n".join(trouble.told)[:_MOST_CHARACTERS])
    if more := found[_MOST_LISTED:]:
        add(body, "p", f"And {len(more)} more.")
