"""The summary that ends a run."""

from dataclasses import replace
from pathlib import Path

import pytest

from caffe_faults.reports.overview import headline
from caffe_faults.reports.storage import load_report
from caffe_faults.reports.terminal import make_console, print_summary


@pytest.fixture
def report():
    return load_report(Path(__file__).with_name("format-1") / "report.json")


@pytest.fixture
def summary(report, capsys, monkeypatch):
    def lines(width=200, **more):
        monkeypatch.setenv("COLUMNS", str(width))
        print_summary(make_console(), report, **more)
        return [line.strip() for line in capsys.readouterr().out.splitlines()]

    return lines


def test_a_failure_comes_first_with_its_whole_symptom(report, summary):
    result = next(each for each in report.results[::-1] if each.verdict == "confirmed")
    result.verdict, result.symptom, result.reason = "failed", "long " * 80 + "end", "why"
    lines = summary(width=60)
    name = f"failed: {result.name} on {result.target}"
    assert lines[:4] == ["Failures:", name, result.symptom, "why"]
    assert lines[-1].startswith("Failed: 1 failure")


def test_skips_are_grouped_and_no_fault_goes_unnamed(report, summary):
    skipped = replace(report.results[0], verdict="skipped", reason="needs luck")
    names = [f"unlucky-{number}" for number in range(8)]
    report.results += [replace(skipped, fault=name) for name in names]
    lines = [line for line in summary(verbose=True) if "unlucky" in line]
    assert lines == [f"8 cases: needs luck - {', '.join(names)}"]


def test_a_green_summary_is_short_and_names_every_known_failure_and_bug(report, summary):
    sound = next(each for each in report.results if each.verdict == "confirmed")
    for n in range(100):
        own = replace(sound, fault=f"f{n}", notes=[f"note {n}"], reason=f"reason\n{n}")
        report.results += [
            replace(own, variant="known", verdict="failed", known_failure="by design"),
            replace(own, variant="left", verdict="skipped"),
            replace(own, fault=f"bug{n}", step="trigger", verdict="reproduced", caffe_bug=True),
        ]
    lines = summary(width=80)
    assert len(lines) <= 35 < len(summary(verbose=True))
    text = " ".join(lines)
    assert all(f"f{n}[known" in text and f"bug{n}" in text for n in range(100))
    assert "has 100 known bugs and 100 known failures" in lines[-1] and "Passed" not in text


@pytest.mark.parametrize(
    ("evidence", "verdict", "said"),
    [
        ("gpu", "confirmed", "ran on a card."),
        ("emulated-gpu", "confirmed", "ran on the emulation, not on a card."),
        ("gpu", "skipped", "did not run."),
    ],
)
def test_the_verdict_says_where_gpu_code_ran(report, summary, evidence, verdict, said):
    report.targets[0]["gpu"] = evidence
    report.results += [replace(report.results[0], device="gpu", evidence=evidence, verdict=verdict)]
    assert summary()[-1].endswith(f"GPU code {said}")


@pytest.mark.parametrize("change", [{}, {"complete": False}, {"problems": ["a"]}, {"results": []}])
def test_the_headline_agrees_with_the_exit_status(report, change):
    changed = replace(report, **change)
    assert headline(changed).text.startswith("Passed") == (changed.exit_status == 0) == (not change)


def test_text_stays_text(report, summary):
    report.results[0].symptom = "[/bold] \x1b[2J"
    assert r"[/bold] \x1b[2J" in " ".join(summary())
