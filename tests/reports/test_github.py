"""Annotations and the job summary."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from caffe_faults.reports.github import annotations, write_job_summary
from caffe_faults.reports.storage import load_report

TEXT = "100% wrong\n::stop-commands::x\n\n# [a](b) <img src=x>"


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    report = load_report(Path(__file__).with_name("format-1") / "report.json")
    report.targets[0]["source_tree"] = str(tmp_path / "a,b")
    result = next(each for each in report.results if each.verdict == "confirmed")
    result.verdict, result.symptom = "failed", TEXT
    result.code = [{"file": "src/gain.cpp", "line": 7, "function": None}]
    return report


def test_an_annotation_is_one_line_with_a_path_in_the_workspace(report):
    [line] = annotations(report)
    assert line.startswith("::error file=a%2Cb/src/gain.cpp,line=7,title=failed%3A ")
    assert line.endswith("::100%25 wrong%0A::stop-commands::x%0A%0A# [a](b) <img src=x>")


def test_a_tree_outside_the_workspace_gets_no_path(report):
    report.targets[0]["source_tree"] = "/elsewhere"
    assert next(annotations(report)).startswith("::error title=")


def test_a_known_failure_is_in_the_summary_alone_and_its_text_stays_text(report, tmp_path):
    report.failures[0].known_failure = "by design"
    (tmp_path / "summary.md").write_text("earlier\n")
    write_job_summary(report)
    earlier, html = filter(None, (tmp_path / "summary.md").read_text().splitlines())
    summary = ElementTree.fromstring(html)
    assert (earlier, summary.findtext(".//pre"), list(annotations(report))) == ("earlier", TEXT, [])
    assert "1 known failure" in summary.findtext("h3")
    assert summary.findtext(".//summary").endswith("at src/gain.cpp:7")


def test_elsewhere_nothing_is_printed(report, monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS")
    assert not list(annotations(report))
