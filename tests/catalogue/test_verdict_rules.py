"""Every verdict, from a case that earns it on a real Caffe."""

import pytest

from caffe_faults import Crash, Error, Fault, Need, Refusal, Silent, Source
from caffe_faults.catalogue.experiment.trial import Trial
from caffe_faults.nets.layers import inputs, layer

UNKNOWN = Error("unknown", "Unknown layer type: {Odd}")
ZERO = Silent("zero", "The output is 0")


def body(job, kind="AbsVal", script="", checks=True, may_fail=False, goes_on=False):
    job.net(inputs(data=(1, 1)), layer("out", kind, "data"))
    run = job.python(
        f"""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["data"].data[...] = -2
        report(out=net.forward()["out"].sum())
        {script}
    """,
        timeout=0.5 if "sleep" in script else None,
        may_fail=may_fail,
    )
    if goes_on:
        job.python("pass")
    if checks:
        job.observe(ZERO, run["out"] == 0, "the output is 0")
        job.expect_close(run["out"], 2, "the output")


@pytest.fixture
def conduct(conda):
    def conduct(trigger, symptoms=(), fix=None, step=0, needs=()):
        fault = Fault(id="x", title="", source=Source(""), cause="", fix="", symptoms=symptoms)
        fix = fix or dict(kind="AbsVal", script="")
        fault.case(trigger=trigger, fixes={"fix": fix}, needs=needs)(body)
        return Trial(fault, fault.forms[step], conda, "cpu", symptoms).conduct()

    return conduct


SEGFAULT = dict(script="import ctypes; ctypes.string_at(1)")
TRIGGERS = {
    "declared error": (dict(kind="Odd"), [UNKNOWN], "reproduced", "error"),
    "declared crash": (SEGFAULT, [Crash("c", "SIGSEGV")], "reproduced", "crash"),
    "declared wrong result": (dict(kind="ReLU"), [ZERO], "reproduced", "wrong-result"),
    "right result": ({}, [UNKNOWN], "absent", "right-result"),
    "refusal": (dict(kind="Odd"), [Refusal("r", "Unknown layer")], "absent", "error"),
    "symptom before refusal": (
        dict(kind="Odd"),
        [Refusal("r", "Unknown"), UNKNOWN],
        "reproduced",
        "error",
    ),
    "undeclared error": (dict(kind="Odd"), [ZERO], "different-symptom", "error"),
    "undeclared crash": (SEGFAULT, [UNKNOWN], "unexpected", "crash"),
    "crash that was let pass": (SEGFAULT | dict(may_fail=True), [UNKNOWN], "unexpected", "crash"),
    "another wrong result": (dict(kind="TanH"), [ZERO], "unexpected", "wrong-result"),
    "undeclared wrong result": (dict(kind="ReLU"), [UNKNOWN], "unexpected", "wrong-result"),
    "hang": (
        dict(script="import time; time.sleep(600)"),
        [Crash("k", "SIGKILL")],
        "unexpected",
        "hang",
    ),
    "a stranger's kill": (
        dict(script="import os; os.kill(os.getpid(), 9)"),
        [Crash("k", "SIGKILL")],
        "unexpected",
        "crash",
    ),
    "nothing checked": (dict(checks=False), [UNKNOWN], "unexpected", None),
}


@pytest.mark.parametrize("name", TRIGGERS)
def test_trigger(conduct, name):
    trigger, symptoms, verdict, manner = TRIGGERS[name]
    result = conduct(trigger, symptoms)
    assert (result.verdict, result.manner) == (verdict, manner)


def test_undeclared_error_needs_a_passing_fix(conduct):
    assert conduct(dict(kind="Odd"), fix=dict(kind="Odder")).verdict == "unexpected"


@pytest.mark.parametrize(
    ("fix", "verdict"),
    [
        (dict(kind="AbsVal"), "confirmed"),
        (dict(kind="TanH"), "failed"),
        (dict(kind="Odd"), "failed"),
        (dict(checks=False), "failed"),
        (SEGFAULT | dict(may_fail=True), "failed"),
        (SEGFAULT | dict(may_fail=True, goes_on=True), "confirmed"),  # a workaround
        (dict(script="report(out=float('nan'))"), "failed"),
        (dict(script="report(out=[2, 2])"), "failed"),
        (dict(no_such_argument=1), "failed"),
    ],
)
def test_fix(conduct, fix, verdict):
    assert conduct({}, fix=fix, step=1).verdict == verdict


def test_unmet_need(conduct):
    result = conduct({}, needs=[Need("a miracle", lambda _: False, "wait")])
    assert (result.verdict, result.reason) == ("skipped", "needs a miracle: wait")


@pytest.mark.parametrize(("unlucky", "verdict"), [((1,), "confirmed"), ((1, 3), "failed")])
def test_a_fix_that_trains_fails_if_it_does_from_most_seeds(conda, unlucky, verdict):
    def trains(job):
        job.solver()
        job.python("pass")
        text = job.path("solver.prototxt").read_text()
        job.expect(not any(f"random_seed: {seed}" in text for seed in unlucky), "it did not learn")

    fault = Fault(id="x", title="", source=Source(""), cause="", fix="")
    fault.case(trigger={}, fixes={"fix": {}})(trains)
    result = Trial(fault, fault.forms[1], conda, "cpu", ()).conduct()
    assert result.verdict == verdict
    assert ("random_seed 1" in "".join(result.notes)) == (verdict == "confirmed")
