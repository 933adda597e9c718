"""A fork's own cases, wordings, known failures and baseline."""

import shutil
from pathlib import Path

import pytest

from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, layer

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "fork-cases"
SCALING = """
import os
from caffe_faults.nets.layers import inputs, layer

check = Check(id="scaling", title="")

@check.case()
def double(job):
    shift = "power_param { shift: %s }" % os.environ["SHIFT"]
    job.net(inputs(data=(1, 1)), layer("out", "Power", "data", body=shift))
    run = job.python("report(out=caffe.Net('net.prototxt', caffe.TEST).forward()['out'])")
    job.expect_close(run["out"], [[2]], "the output", 0.1)
    job.record("out", run["out"])
"""

pytestmark = pytest.mark.usefixtures("conda")


@pytest.mark.parametrize(
    "command",
    [("caffe_faults", "run", "--cases", EXAMPLE), ("pytest", ROOT / "cases", EXAMPLE)],
    ids=["run", "pytest"],
)
def test_the_example_runs_with_ours(cli, command):
    selection = ["--caffe", "conda", "-k", "fork-slice or (solver-has-no-update and trigger)"]
    finished = cli(*command[1:], *selection, "--json", "report.json", module=command[0])
    assert finished.status == 0
    assert finished.verdicts() == {
        ("fork-slice-point-past-end", "trigger"): "reproduced",
        ("fork-slice-point-past-end", "inside"): "confirmed",
        ("solver-has-no-update", "trigger"): "reproduced",
    }


def test_one_new_folder_teaches_run_diagnose_and_check(cli, job, tmp_path):
    new, own = "fork-dropout-keeps-nothing", ["--cases", tmp_path / "ours"]
    shutil.copytree(EXAMPLE / "dropout-keeps-nothing", tmp_path / "ours" / "new")
    thinned = layer("thin", "Dropout", "conv1", "conv1", "dropout_param { dropout_ratio: 0.9 }")
    job.folder = tmp_path
    tiny.write(job, tiny.classifier(hidden=conv("conv1", "data") + thinned), max_iter=3)
    job.write("train.log", job.train().log)

    def named(*command):
        findings = cli(*command, "--json", "report.json").json()["findings"]
        return [finding["fault"] for finding in findings]

    for command in (
        ["diagnose", "train.log"],
        ["check", "--solver=solver.prototxt", "--caffe=conda"],
    ):
        assert (named(*command), named(*command, *own)) == ([], [new])
    ran = cli("run", "--caffe", "conda", *own, "-k", new, "--json", "report.json")
    assert ran.verdicts() == {(new, "trigger"): "reproduced", (new, "inverted"): "confirmed"}


def test_the_docs_show_the_example_as_it_is():
    docs = (ROOT / "docs" / "forks.md").read_text()
    assert [path for path in EXAMPLE.glob("*/case.py") if path.read_text() not in docs] == []


def test_wording_joins_a_built_in_fault(cli):
    assert "Host pool exhausted" in cli("show", "oom-kill", "--cases", EXAMPLE).out


@pytest.mark.parametrize(("kind", "verdict"), [("Error", "reproduced"), ("Refusal", "absent")])
def test_wording_changes_the_verdict(cli, own_case, kind, verdict):
    reworded = (EXAMPLE / "slice-point-past-end/case.py").read_text().replace("[i] >= 0", " other")
    own_case(reworded)
    wording = f'w = Wording("fork-slice-point-past-end", {kind}("ours", "shape[i] >= 0"))'
    arguments = ["--caffe", "conda", "--cases", own_case(wording, "zz"), "-k", "fork-slice"]
    finished = cli("run", *arguments, "--strict", "--json", "report.json")
    assert finished.verdicts()["fork-slice-point-past-end", "trigger"] == verdict


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x = (", "SyntaxError"),
        ("\nx = nothing", "case.py:2: NameError"),
        ("w = Wording('oom-kil', Error('e', 'e'))", "Did you mean oom-kill?"),
        ("k = KnownFailure('oom-kill', ' ')", "needs a reason"),
        ("c = Check(id='oom-kill', title='')", "declares oom-kill"),
        ("c = Check(id='Not An Id', title='')", "is not an id"),
        ("c = Check(id='empty', title='')", "has no case"),
    ],
)
def test_a_faulty_case_file(cli, own_case, text, cause):
    finished = cli("run", "--cases", own_case(text.lstrip("\n")))
    assert finished.status == 2
    assert cause in finished.err


def test_baseline(cli, own_case, tmp_path):
    def run(shift, *more):
        selection = [
            "--caffe",
            "fork=conda",
            "--cases",
            own_case(SCALING),
            "-k",
            "scaling and double",
        ]
        return cli("run", *selection, *more, env={"SHIFT": shift})

    assert run("2", "--save-baseline", "a.json").status == 0
    assert run("2", "--baseline", "a.json", "--save-baseline", "b.json").status == 0
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()

    drifted = run("2.01", "--baseline", "a.json", "--json", "new.json")
    assert drifted.status == 1
    assert "out moved by 0.005 of its norm" in drifted.out
    compared = cli("compare", "a.json", "new.json", "--json", "changes.json")
    assert compared.status == 1
    assert [change["kind"] for change in compared.json("changes.json")["changes"]] == ["regression"]

    own_case("known = KnownFailure('scaling', 'we add one')", "known")
    assert "out moved by 0.5" in run("3", "--baseline", "a.json").out
    known = run("3")
    assert known.status == 0
    assert "scaling[double-check-cpu] on fork: we add one" in known.out


def test_a_run_that_could_not_run_keeps_the_baseline(cli, tmp_path):
    stored = ROOT / "tests/reports/format-1/baseline.json"
    shutil.copy(stored, tmp_path / "a.json")
    finished = cli("run", "--caffe", "/bin/true", "--save-baseline", "a.json")
    assert finished.status == 2 and "a.json was not written" in finished.err
    assert (tmp_path / "a.json").read_bytes() == stored.read_bytes()


def test_a_check_that_has_no_case_yet_is_listed(cli, own_case):
    finished = cli("list", "--cases", own_case('check = Check("begun", "A title")'))
    assert finished.status == 0 and "begun" in finished.out
