import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from caffe_faults.machine.limits import worker_count

CASES = Path(__file__).parents[2] / "cases"
ONE_FAULT = ("--caffe", "conda", "-k", "solver-has-no-update")
EXPECTED = {
    ("solver-has-no-update", "trigger"): "reproduced",
    ("solver-has-no-update", "step"): "confirmed",
    ("solver-has-no-update", "apply-update"): "skipped",
}
REWORDED = """
from caffe_faults.nets.layers import inputs, layer

fault = Fault(id="reworded", title="", source=Source(""), cause="", fix="", upstream="commit abc",
              symptoms=[Error("old", "No such layer")])

@fault.case(trigger=dict(kind="Odd"), fixes={"relu": dict(kind="ReLU")})
def odd(job, kind):
    job.net(inputs(data=(1, 1)), layer("out", kind, "data"))
    run = job.python("report(out=caffe.Net('net.prototxt', caffe.TEST).forward()['out'])")
    job.expect_close(run["out"], [[0]], "the output")
"""
WHO_RUNS = """
import os
check = Check(id="who-runs", title="")
for number in range(12):
    check.case(variant=f"n{number}")(lambda job: job.skip(str("PYTEST_XDIST_WORKER" in os.environ)))
"""

pytestmark = pytest.mark.usefixtures("conda")


def test_summary_and_json(cli, conda):
    finished = cli("run", *ONE_FAULT, "--json", "dossier créé/report.json")
    assert finished.status == 0
    assert "1 reproduced, 1 fix confirmed, 1 skipped" in finished.out
    assert "needs pycaffe's Solver.apply_update" in finished.out
    report = finished.json("dossier créé/report.json")
    assert report["format"] == 1
    assert report["targets"][0]["library"] == str(conda.library)
    contract = "fault variant target device step verdict evidence symptom signal reason seconds"
    assert set(contract.split()) <= report["results"][0].keys()
    assert report["results"][0]["symptom"].startswith("AttributeError")
    assert [path.name for path in finished.folder.iterdir()] == ["dossier créé"]


@pytest.mark.parametrize(
    "entry", [("caffe_faults", "run"), ("pytest", CASES)], ids=["run", "pytest"]
)
def test_workers_and_junit(cli, entry):
    more = ["-n", "auto", "--junitxml", "junit.xml", "--json", "report.json"]
    finished = cli(entry[1], *ONE_FAULT, *more, module=entry[0])
    assert (finished.status, finished.verdicts()) == (0, EXPECTED)
    suite = ElementTree.parse(finished.folder / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("skipped"), suite.get("failures")) == ("3", "1", "0")


def test_a_bug_in_caffe_is_not_counted_as_passed(cli):
    finished = cli("run", "--caffe", "conda", "-k", "flatten-after-reshape and trigger", "-v")
    assert finished.status == 0 and "passed" not in finished.out.lower()
    assert "this Caffe has 1 known bug" in finished.out and "caffe-faults patch" in finished.out


def test_a_large_selection_gets_workers_and_a_small_one_none(cli, own_case):
    cases = own_case(WHO_RUNS)
    for selection, count, workers in (("who-runs", 12, True), ("who-runs and n11", 1, False)):
        more = ["--cases", cases, "-k", selection, "--json=report.json"]
        results = cli("run", "--caffe", "conda", *more).json()["results"]
        assert [r["reason"] for r in results] == [str(workers and worker_count() > 1)] * count


def test_the_users_pytest_settings_do_not_apply(cli, tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
    (tmp_path / "conftest.py").write_text("raise SystemExit(9)")
    assert cli("run", *ONE_FAULT).status == 0


@pytest.mark.parametrize("selection", ["no-such-fault", "digits-job-unloadable"])
@pytest.mark.parametrize(
    "entry", [("caffe_faults", "run"), ("pytest", CASES)], ids=["run", "pytest"]
)
def test_nothing_ran(cli, entry, selection):
    finished = cli(entry[1], "--caffe", "conda", "-k", selection, module=entry[0])
    assert finished.status == 2
    assert "Nothing ran" in finished.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--no-such-option"], "unrecognized arguments"),
        (["--timeout", "-1"], "invalid positive_number"),
        (["--json", "."], "is a folder"),
        (["--json", "a", "--html", "a"], "named twice"),
        (["--opencv-core", "none.so"], "is not a file"),
        (["--cases", "none"], "does not exist"),
        (["--baseline", "old.json"], "needs a named target"),
        (["--caffe", "conda", "--caffe", "conda"], "Two targets are named"),
    ],
)
def test_bad_options(cli, arguments, cause):
    finished = cli("run", *arguments)
    assert finished.status == 2
    assert cause in finished.err


def test_strict_fails_another_wording_and_keeps_the_folder(cli, own_case, conda):
    arguments = ["run", "--caffe", "conda", "--cases", own_case(REWORDED), "-k", "reworded"]
    assert cli(*arguments, "--artifacts", "kept").status == 0
    finished = cli(*arguments, "--artifacts", "kept", "--strict", "-v")
    assert finished.status == 1
    for line in ("Looked for:\n  No such layer", "Unknown layer type: Odd", "missing commit abc"):
        assert line in finished.out
    [kept] = (finished.folder / "kept").iterdir()
    again = subprocess.run([kept / "run.sh"], env={"PYTHON": conda.python}, capture_output=True)
    assert b"Unknown layer type: Odd" in again.stderr


def test_require_gpu_is_not_met_by_skipping(cli):
    finished = cli("run", *ONE_FAULT, "--require-gpu")
    assert finished.status == 1
    assert "nothing ran on a physical GPU for conda (a CPU-only build" in finished.out


def test_require_gpu_is_not_met_by_emulation(cli, managed):
    managed("emulated-gpu")
    arguments = ["--caffe", "emulated-gpu", "-k", "solver-has-no-update", "--device", "gpu"]
    finished = cli("run", *arguments, "--require-gpu", "--json", "report.json")
    assert finished.status == 1
    results = finished.json()["results"]
    assert {(r["evidence"], r["verdict"]) for r in results} == {
        ("emulated-gpu", "reproduced"),
        ("emulated-gpu", "confirmed"),
    }


def test_matrix_of_a_managed_build_and_an_interpreter(cli, conda):
    more = ["--caffe", f"mine={conda.python}", "--json", "report.json"]
    report = cli("run", *ONE_FAULT, *more).json()
    assert [(t["label"], t["kind"]) for t in report["targets"]] == [
        ("conda", "managed"),
        ("mine", "interpreter"),
    ]
    assert report["targets"][1]["tool"] == str(conda.tool)
    assert len(report["results"]) == 6


def test_the_stand_in_is_named(cli):
    finished = cli("run", "--caffe", "conda", "-k", "oom-kill and trigger", "--json", "report.json")
    assert "in place of the kernel's" in finished.out
    for result in finished.json()["results"]:
        assert (result["signal"], result["stand_ins"]) == ("SIGKILL", ["memory-budget"])
