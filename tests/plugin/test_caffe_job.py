"""The `caffe_job` fixture, from a project of a user's."""

import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

LEARNS = """
from caffe_faults.nets import tiny

def test_learns(caffe_job):
    tiny.learn(caffe_job)

def test_plain():
    pass
"""
ENDINGS = """
import pytest
from caffe_faults import needs
from caffe_faults.nets import tiny

def test_aborts(caffe_job):
    tiny.write(caffe_job, type="RMSProp", momentum=0.9)
    caffe_job.train()

def test_wrong(caffe_job):
    caffe_job.expect_close(caffe_job.python("report(x=1)")["x"], 2, "x\\x1b[2J")

def test_asserts(caffe_job):
    assert not caffe_job.python("print('last words')").ok

def test_needs(caffe_job):
    caffe_job.require(needs.layer("Mish"))

@pytest.fixture
def crashes_at_the_end(caffe_job):
    yield
    caffe_job.python("import os; os.abort()")

def test_teardown(crashes_at_the_end):
    pass

def test_by_name(request):
    request.getfixturevalue("caffe_job")
"""


@pytest.fixture
def project(cli, tmp_path, conda):
    """Runs pytest on a test file. The result has each JUnit test case, by name."""

    def run(text, *arguments):
        (tmp_path / "test_mine.py").write_text(text)
        done = cli("--junitxml=junit.xml", *arguments, module="pytest")
        cases = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
        done.cases = {case.get("name"): case for case in cases}
        done.last_line = done.out.splitlines()[-1]
        return done

    return run


def test_each_ending_is_one_tests_own_and_the_session_goes_on(project, conda):
    done = project(ENDINGS + LEARNS, "--caffe=conda", "--artifacts=kept")
    assert done.status == 1 and "4 failed, 3 passed, 1 skipped, 1 error" in done.last_line
    abort = done.cases["test_aborts[cpu]"].findtext("failure")
    for part in ("test_mine.py:8: caffe_job.train()", "Culprit: momentum", "Cause: ", "Fix: "):
        assert part in abort
    assert "Momentum cannot be used" in abort.partition("The log ends:")[2]
    assert "harness/" not in done.out and "\x1b" not in done.out
    assert "1, expected 2" in done.cases["test_wrong[cpu]"].findtext("failure")
    assert "The log ends:\n  last words" in done.cases["test_asserts[cpu]"].findtext("failure")
    assert "needs the Mish layer" in done.cases["test_needs[cpu]"].find("skipped").get("message")
    assert "must be an argument" in done.cases["test_by_name"].findtext("failure")
    script = Path(abort.rpartition("Its folder: ")[2], "run.sh")
    again = subprocess.run([script], env={"PYTHON": conda.python}, capture_output=True)
    assert b"Momentum cannot be used" in again.stderr


@pytest.mark.parametrize("workers", [[], ["-n1"]])
def test_nothing_odd_in_a_test_ends_the_session(project, workers):
    text = """
import os, shutil, pytest

@pytest.mark.parametrize("name", ["../" * 200, "\\udcff"])
def test_odd(caffe_job, name):
    os.mkfifo(caffe_job.path("pipe"))
    caffe_job.note(caffe_job.folder / name)
    caffe_job.program("printf", "\\\\377", caffe_job.folder, 1)
    assert False

def test_folder_is_gone(caffe_job):
    shutil.rmtree(caffe_job.folder)
    assert False

def test_supervisor_is_gone(caffe_job):
    caffe_job.python("import os, time; os.kill(os.getppid(), 9); time.sleep(9)")
"""
    done = project(text + LEARNS, "--caffe=conda", "--artifacts=kept", *workers)
    assert done.status == 1 and "4 failed, 2 passed" in done.last_line, done.out
    assert len(list(done.folder.glob("kept/test_odd*/run.log"))) == 2
    assert "not kept" in done.cases["test_folder_is_gone[cpu]"].findtext("failure")


@pytest.mark.parametrize(("option", "status"), [("--require-gpu", 1), ("--caffe-json=a", 2)])
def test_an_option_that_no_test_can_meet_is_no_pass(project, option, status):
    assert project("def test_plain(): pass", "--caffe=conda", option).status == status


def test_workers_run_every_target_and_an_emulated_gpu_is_no_gpu(project, managed):
    managed("emulated-gpu")
    done = project(LEARNS, "-n2", "--caffe=conda", "--caffe=e=emulated-gpu", "--require-gpu")
    places = {name for name in done.cases if name.startswith("test_learns")}
    assert places == {f"test_learns[{place}]" for place in ("conda-cpu", "e-cpu", "e-gpu")}
    assert done.status == 1 and "4 passed, 1 error" in done.last_line
    evidence = done.cases["test_learns[e-gpu]"].find(".//property[@name='evidence']")
    assert evidence.get("value") == "emulated-gpu"
    assert "1 on cpu, 1 on emulated-gpu" in done.out and "on the CPU, not on a GPU" in done.out
    assert "physical GPU for e (its GPU is emulated)" in done.out


def test_a_gpu_that_is_asked_for_and_missing_is_a_skip(project):
    done = project(LEARNS, "--caffe=conda", "--device=gpu")
    assert "CPU-only" in done.cases["test_learns[gpu]"].find("skipped").get("message")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--caffe=/no/caffe"], "/no/caffe does not exist"), (["--caffe-json=a"], "has none")],
)
def test_what_stops_every_job_is_one_error(project, arguments, cause):
    done = project(LEARNS + "def test_more(caffe_job): pass", *arguments)
    assert done.status == 2 and "1 passed, 2 skipped, 1 error" in done.last_line
    assert cause in done.cases["caffe_job"].findtext("error")


def test_no_caffe_is_opened_for_tests_that_are_left_out(project):
    assert project(LEARNS, "--caffe=/no/caffe", "-k", "plain").status == 0


def test_a_project_with_a_fixture_of_that_name_loads_none_of_ours(project):
    text = """
import sys, pytest

@pytest.fixture
def caffe_job():
    return "theirs"

def test_it(caffe_job):
    assert caffe_job == "theirs"
    assert not {"caffe_faults.plugin.fixture", "numpy", "rich"} & set(sys.modules)
"""
    done = project(text)
    assert (done.status, list(done.cases)) == (0, ["test_it"])


def test_the_documented_examples_pass(project):
    root = Path(__file__).parents[2]
    text = (root / "README.md").read_text() + (root / "docs" / "own-tests.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    done = project("\n".join(each for each in examples if "caffe_job" in each), "--caffe=conda")
    assert done.status == 0 and "2 passed" in done.last_line
