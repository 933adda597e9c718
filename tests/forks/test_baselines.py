"""A regression shows everywhere, and a comparison that did not happen is never green."""

from xml.etree import ElementTree

import pytest

NUMBERS = """
import os
check = Check(id="mine", title="")

def body(job, name):
    value = os.environ.get(name, "1")
    if value == "interrupt":
        raise KeyboardInterrupt
    if value == "crash":
        os.kill(os.getpid(), 9)
    job.expect(value != "fail", "it fails")
    job.expect(value[0] != "-", "it is negative")
    job.expect("ALSO" not in os.environ or name == "LAST", "it also fails")
    job.record("x", job.python(f"report(x=[{value}])")["x"])

for name in ("FIRST", "LAST"):
    check.case(variant=name, arguments={"name": name}, devices=["cpu"])(body)
"""


@pytest.fixture
def run(cli, own_case, conda):
    """Plain pytest, which need not read the built-in cases."""
    cases = own_case(NUMBERS)

    def run(*more, **env):
        return cli(
            cases, "--caffe", "conda", "--junitxml", "j.xml", *more, env=env, module="pytest"
        )

    return run


def forget_symptoms(baseline):
    """As an older release saved it, so that it accepts no failure."""
    baseline.write_text(baseline.read_text().replace('"symptom":', '"unknown":'))


def in_junit(finished):
    suite = ElementTree.parse(finished.folder / "j.xml").find("testsuite")
    return int(suite.get("failures")), int(suite.get("errors"))


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_regression_is_in_the_last_line_the_status_and_junit(run, workers):
    assert run("--save-baseline", "b.json").status == 0
    finished = run("--baseline", "b.json", "-n", workers, LAST="2")
    assert "1 failed" in finished.out.splitlines()[-1]
    assert (finished.status, in_junit(finished)) == (1, (1, 0))


def test_a_saved_failure_passes_until_its_numbers_move_or_a_later_check_fails(run):
    assert run("--save-baseline", "b.json", FIRST="-1").status == 0
    same = run("--baseline", "b.json", "-x", "-n1", FIRST="-1")
    assert (same.status, in_junit(same)) == (0, (0, 0))
    assert "Known failures (1):\n  mine[FIRST-check-cpu] on conda: it is negative" in same.out
    moved = run("--baseline", "b.json", FIRST="-2")
    assert (moved.status, in_junit(moved)) == (1, (1, 0))
    worse = run("--baseline", "b.json", FIRST="-1", ALSO="")
    assert worse.status == 1 and "it also fails" in worse.out


def test_a_baseline_that_shares_nothing(run, cli):
    run("-k", "FIRST", "--save-baseline", "b.json")
    finished = run("-k", "LAST", "--baseline", "b.json", "--json", "new.json")
    assert (finished.status, in_junit(finished)) == (2, (0, 1))
    assert "Nothing was compared" in finished.err
    assert cli("compare", "b.json", "new.json").status == 2
    assert cli("report", "new.json").status == 1
    assert run("-k", "LAST", "--baseline", "b.json", "--bisect").status == 128


@pytest.mark.parametrize(
    ("flags", "ending", "status", "bisect"),
    [([], "interrupt", 2, 128), (["-x"], "fail", 1, 125), (["-n1"], "crash", 1, 125)],
)
def test_a_run_that_did_not_finish(run, cli, tmp_path, flags, ending, status, bisect):
    """What did run is as in the baseline."""
    run("--save-baseline", "b.json", LAST="fail")
    forget_symptoms(tmp_path / "b.json")
    finished = run(*flags, "--baseline", "b.json", "--json", "new.json", LAST=ending)
    assert (finished.status, finished.json("new.json")["complete"]) == (status, False)
    assert in_junit(finished)[1]
    for pair in (["b.json", "new.json"], ["new.json", "b.json"]):
        compared = cli("compare", *pair)
        assert (compared.status, "did not finish" in compared.err) == (2, True)
    assert cli("report", "new.json").status == 1
    assert run(*flags, "--baseline", "b.json", "--bisect", LAST=ending).status == bisect


def test_a_bisect_that_stops_at_a_regression_has_found_a_bad_commit(run):
    run("--save-baseline", "b.json")
    assert run("-x", "--baseline", "b.json", "--bisect", FIRST="fail").status == 1


def test_saving_from_part_keeps_the_other_rows(run, tmp_path):
    run("--save-baseline", "b.json")
    run("-k", "LAST", "--baseline", "b.json", "--save-baseline", "b.json", LAST="2")
    run("--save-baseline", "whole.json", LAST="2")
    assert (tmp_path / "b.json").read_text() == (tmp_path / "whole.json").read_text()


def test_saving_without_a_gpu_keeps_the_gpus_rows(cli, own_case, managed):
    managed("emulated-gpu")
    cases = own_case(NUMBERS.replace(', devices=["cpu"]', ""))
    save = (cases, "--caffe", "emulated-gpu", "--save-baseline", "b.json")
    before = cli(*save, module="pytest").json("b.json")
    after = cli(*save, env={"CUDA_VISIBLE_DEVICES": ""}, module="pytest").json("b.json")
    assert sorted(row["device"] for row in after["results"]) == ["cpu", "cpu", "gpu", "gpu"]
    assert after == before


def test_a_full_report_is_not_cut_down_to_a_baseline(run):
    before = run("--json", "report.json").json()
    finished = run("--baseline", "report.json", "--save-baseline", "report.json")
    assert (finished.status, finished.json()) == (2, before)
