from dataclasses import replace
from pathlib import Path

import pytest

from caffe_faults.reports import coverage
from caffe_faults.reports.comparison import compare
from caffe_faults.reports.page import save_page
from caffe_faults.reports.storage import load_report, save_report

STORED = Path(__file__).with_name("format-1") / "report.json"
MARKUP = '</pre></details><img src=x onerror="document.title=1"><script>alert(1)</script> &lt; é'


@pytest.fixture
def report():
    return load_report(STORED)


@pytest.fixture
def show(open_page, tmp_path):
    """Opens a report's page, or the page that is there."""

    def show(report=None, changes=None, **settings):
        if report:
            save_page(report, tmp_path / "page.html", changes)
        return open_page(tmp_path / "page.html", **settings)

    return show


def spoil(report):
    """Makes the trigger of solver-has-no-update fail."""
    result = next(r for r in report.results if r.fault == "solver-has-no-update" and r.symptom)
    result.verdict = "unexpected"
    return result


def shown_faults(page):
    names = page.locator(".fault:visible > summary > .named").all_inner_texts()
    return {name.split()[0] for name in names}


@pytest.mark.parametrize("scripts", [True, False])
def test_it_opens_with_the_verdict_and_all_that_a_failure_needs(show, report, scripts):
    result = spoil(report)
    page = show(report, scripts=scripts)
    assert page.locator("h1").inner_text().startswith("Failed: 1 failure")
    assert page.get_by_role("searchbox").count() == scripts
    first = page.locator("section").first
    assert result.symptom in first.inner_text()
    for title, text in ((result.verdict, result.log.strip()), ("Reproducer", "caffe-faults show")):
        assert text not in first.inner_text()
        first.get_by_text(title, exact=True).click()
        assert text in first.inner_text()
    first.get_by_text("run.py", exact=True).click()
    assert "caffe.get_solver" in first.inner_text()


def test_a_pass_keeps_its_symptom_and_sheds_its_log(show, report):
    page = show(report)
    assert page.locator("h1").inner_text().startswith("Passed")
    fault = page.locator(".fault", has_text="solver-has-no-update")
    fault.locator("summary").click()
    assert "object has no attribute 'update'" in fault.inner_text()
    assert page.locator("pre, #attention").count() == 0


def test_search_and_filters_work_on_a_merged_stored_report(show, report, cli, tmp_path):
    spoil(report)
    save_report(report, tmp_path / "worse.json")
    assert cli("report", STORED, "worse.json", "--html", "page.html").status == 1
    page = show(viewport={"width": 360, "height": 700})
    everything = shown_faults(page)
    assert everything == {result.fault for result in report.results}
    assert "solver-has-no-update" in page.locator(".family", has_text="pycaffe").inner_text()
    page.get_by_role("searchbox").fill("ATTRIBUTE 'update'")
    assert shown_faults(page) == {"solver-has-no-update"}
    assert page.locator("#faults .item:visible").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_label("State", exact=True).select_option("failed")
    assert page.locator("output").inner_text() == f"1 of {2 * len(report.results)} results"
    page.get_by_label("Target", exact=True).select_option(report.labels[0])
    assert page.locator("section:visible").count() == 0
    page.get_by_role("searchbox").fill("")
    for name in ("State", "Target"):
        page.get_by_label(name, exact=True).select_option("")
    assert shown_faults(page) == everything and not page.locator("#faults .item:visible").count()


def test_a_regression_needs_attention_even_where_no_case_fails(show, report):
    old = load_report(STORED)
    next(iter(next(r for r in report.results if r.numbers).numbers.values()))[1:] = [9, 9, 9]
    page = show(report, compare(old, report))
    assert page.locator("h1").inner_text().startswith("Failed: 1 regression")
    assert "moved" in page.locator("#attention").inner_text()


def test_layers_are_listed_by_how_far_they_were_checked(show, report):
    spoil(report).layers = {"Mish": "gradient"}
    report.targets[0]["layers"] = {"Mish": "none", "Odd": "none"}
    coverage.complete(report)
    assert show(report).locator("#layers h4, #layers li").all_text_contents() == [
        "Gradients and forward pass: 1 of 2",
        "Mishin a failed case",
        "Not checked: 1 of 2",
        "Oddno selected case ran it",
    ]


def test_text_stays_text(show, report):
    result = spoil(report)
    result.fault = result.variant = result.symptom = result.log = result.target = MARKUP
    result.files, result.notes, report.problems = {MARKUP: MARKUP}, [MARKUP], [MARKUP]
    report.results.append(replace(result, form="other", verdict="skipped", reason=MARKUP))
    report.targets.append({"label": MARKUP})
    report.about = {MARKUP: {"title": MARKUP, "section": MARKUP}}
    page = show(report)
    assert page.locator("img, script").count() == 1  # our own script
    assert page.locator(".ending pre").last.text_content() == MARKUP
    page.get_by_label("Target", exact=True).select_option(MARKUP)
    assert page.locator("output").inner_text().startswith("2 of")
