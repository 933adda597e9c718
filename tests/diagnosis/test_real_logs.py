"""The whole catalogue's logs, as the conda build printed them."""

import re
import signal

import pytest
from sample_logs import explain_text

from caffe_faults.catalogue.experiment.verdict import judge_trigger

GLOG_PREFIX = re.compile(r"^[IWEF]\d{4,8} [\d:.]+ +\d+ \S+\] ", re.MULTILINE)


def as_in_a_terminal(run):
    """Only the shell can report a SIGKILL."""
    return run.log + (f"\n{signal.strsignal(signal.Signals[run.signal])}\n" if run.signal else "")


@pytest.fixture(scope="module")
def reproduced(conda_trials, catalogue):
    return [
        trial
        for trial in conda_trials
        if trial.form.step == "trigger"
        and judge_trigger(trial.outcome, catalogue.symptoms(trial.entry), bool).verdict
        == "reproduced"
    ]


def missed(logs, catalogue):
    """The trials whose fault is neither first nor among the causes that share its message."""
    misses = {}
    for trial, log in logs:
        findings = explain_text(log, catalogue)
        if not findings or trial.entry.id not in findings[0].rivals:
            misses[trial.name] = [finding.fault for finding in findings]
    return misses


@pytest.mark.parametrize("prefixes", ["kept", "removed"])
def test_every_trigger_that_dies_is_diagnosed(reproduced, catalogue, prefixes):
    logs = [(t, as_in_a_terminal(t.outcome.run)) for t in reproduced if t.outcome.kind == "died"]
    if prefixes == "removed":
        logs = [(trial, GLOG_PREFIX.sub("", log)) for trial, log in logs]
    assert len(logs) > 50
    assert missed(logs, catalogue) == {}


def test_every_silent_fault_that_says_how_it_shows_in_a_log_is_diagnosed(reproduced, catalogue):
    logs = [
        (trial, "".join(run.log for run in trial.job.runs))
        for trial in reproduced
        if (symptom := trial.outcome.symptom)
        and (any(run.losses for run in trial.job.runs) if symptom.loss else symptom.context)
    ]
    assert len(logs) > 5
    assert missed(logs, catalogue) == {}


def test_no_fix_or_check_gives_a_finding(conda_trials, catalogue):
    # A workaround's run may die after its work is saved, so only the runs that ended well count.
    logs = [
        (trial.name, run.log)
        for trial in conda_trials
        if trial.form.step != "trigger" and trial.outcome.kind == "right"
        for run in trial.job.runs
        if run.ok
    ]
    assert len(logs) > 100
    alarms = [(name, found.cause) for name, log in logs for found in explain_text(log, catalogue)]
    assert alarms == []
