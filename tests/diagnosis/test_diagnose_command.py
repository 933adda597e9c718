import gzip
import io
import pickle
import random
import re
import sys
import tarfile

import pytest
from sample_logs import SAMPLES

from caffe_faults.cli.main import main

JOB = "20181002-192352-5c78"
HEALTHY = SAMPLES["healthy-with-harmless-noise"].log


@pytest.fixture
def diagnose(tmp_path, monkeypatch, capsys):
    """In this process, which has the catalogue loaded. Gives the status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        status = main(["diagnose", *map(str, args)])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def job(tmp_path):
    (tmp_path / JOB).mkdir()
    return tmp_path / JOB


def test_standard_input_is_explained_with_no_caffe(cli):
    log = SAMPLES["report-alexnet-sigfpe"].log
    done = cli("diagnose", "-", "--json", "report.json", stdin=log, env={"PATH": ""})
    assert done.status == 1
    assert "Culprit: pool5" in done.out
    assert "Likely cause (inferred)" in done.out
    assert "Reproduce: caffe-faults run -k crop-too-small" in done.out
    [finding] = done.json()["findings"]
    assert done.json()["format"] == 1
    assert (finding["fault"], finding["culprit"]) == ("crop-too-small", "pool5")
    assert finding["cause"] in done.out
    assert finding["fix"] in done.out
    assert "SIGFPE" in finding["evidence"][-1]


@pytest.mark.parametrize(
    ("text", "said"),
    [(HEALTHY, "Nothing found."), ('name: "net"', "no line of this is from a Caffe run")],
)
def test_nothing_found_is_status_0(diagnose, tmp_path, text, said):
    (tmp_path / "é t.log").write_text(text)
    status, printed = diagnose("é t.log")
    assert status == 0
    assert said in printed


def test_a_forks_fault_and_wording_are_diagnosed(diagnose, own_case, tmp_path):
    cases = own_case("""
        fault = Fault(id="priors-differ", title="t", source=Source("s"), cause="c", fix="f",
                      symptoms=[Error("count", "({8} vs. {4}) Priors and predictions differ")])
        fault.case(trigger={}, fixes={"fixed": {}}, variant="only")(print)
        ours = Wording("crop-too-small", Error("ours", "Unknown mining type"))
    """)
    for sample, fault in (
        ("check-of-a-fork", "priors-differ"),
        ("fatal-without-a-check", "crop-too-small"),
    ):
        (tmp_path / "train.log").write_text(SAMPLES[sample].log)
        assert "not in the catalogue" in diagnose("train.log")[1]
        printed = diagnose("train.log", "--cases", cases)[1]
        assert f"caffe-faults run -k {fault} --cases {cases}" in printed


def test_a_job_folder_is_explained_from_its_log(diagnose, job):
    (job / "caffe_output.log").write_text(SAMPLES["report-googlenet-sigfpe"].log)
    status, printed = diagnose(job)
    assert status == 1
    assert "Culprit: loss1/ave_pool" in printed
    assert "digits-job-unloadable" not in printed


class MakesAFile:
    def __reduce__(self):
        return open, ("unpickled", "w")


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_jobs_error_code_is_read_without_unpickling(diagnose, job, tmp_path, protocol):
    (job / "caffe_output.log").write_text(HEALTHY.partition("I0301 10:00:00.000007")[0])
    state = {"task": MakesAFile(), "exception": "error code -9"}
    (job / "status.pickle").write_bytes(pickle.dumps(state, protocol))
    status, printed = diagnose(job)
    assert status == 1
    assert "Finding: oom-kill" in printed
    assert not (tmp_path / "unpickled").exists()


def test_a_healthy_job_gives_nothing(diagnose, job):
    (job / "caffe_output.log").write_text(HEALTHY)
    (job / "status.pickle").write_bytes(pickle.dumps({"exception": None}))
    assert diagnose(job)[0] == 0


def test_a_job_that_was_never_saved_is_named(diagnose, job):
    status, printed = diagnose(job)
    assert status == 1
    assert f"Finding: digits-job-unloadable\n  Culprit: {job}\n" in printed


def test_the_folder_of_all_jobs_is_refused_with_one_to_try(diagnose, job):
    status, printed = diagnose(job.parent)
    assert status == 2
    assert f"such as {job}" in printed


def tar():
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as out:
        out.addfile(tarfile.TarInfo("train.log"))
    return archive.getvalue()


BAD_FILES = {
    "No such file": None,
    "holds no text": b" \n\n",
    "a binary file": random.Random(0).randbytes(5000),
    "or an archive": b"PK\3\4 and so on",
    "give the log inside": tar(),
    "is compressed": gzip.compress(HEALTHY.encode()),
}


@pytest.mark.parametrize("reason", BAD_FILES)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(diagnose, tmp_path, reason):
    if BAD_FILES[reason] is not None:
        (tmp_path / "train.log").write_bytes(BAD_FILES[reason])
    status, printed = diagnose("train.log")
    assert status == 2
    assert "train.log" in printed
    assert reason in printed


def test_a_closed_standard_input_is_refused(diagnose, monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    assert diagnose("-") == (2, "caffe-faults: Standard input is closed. Name the log's file.\n")


def test_the_report_never_replaces_the_log(diagnose, job):
    (job / "caffe_output.log").write_text(HEALTHY)
    assert diagnose(job, "--json", job / "caffe_output.log")[0] == 2
    assert (job / "caffe_output.log").read_text() == HEALTHY


def test_rival_causes_are_numbered_and_quote_their_lines_once(diagnose, tmp_path):
    (tmp_path / "train.log").write_text(SAMPLES["loss-explodes"].log)
    printed = diagnose("train.log")[1]
    assert re.match(r"Finding \(1 of \d+ causes\): learning-rate-diverges", printed)
    assert re.search(r"Or \(2 of \d+ causes\): label-out-of-range", printed)
    assert printed.count("loss = 41.7") == 1
