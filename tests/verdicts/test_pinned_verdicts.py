"""The verdict of every case on every managed build, and the swap test.

A trigger must be `reproduced` and everything else `confirmed`, unless exceptions.txt says
otherwise. So a new fault that shows everywhere needs no line there.
"""

import os
import re
from pathlib import Path

import pytest
from record_layer_types import types_named

from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.recipe.tree import source_tree
from caffe_faults.catalogue.experiment.verdict import judge_fix, judge_trigger
from caffe_faults.plugin.selection import may_use
from caffe_faults.targets.dependence import Dependence
from caffe_faults.targets.source_map import SourceMap

BUILDS = ["conda", "source", "source-unguarded", "source-py27", "emulated-gpu", "emulated-cudnn"]
if os.environ.get("TEST_CUDA_ARCH"):  # only on request: it compiles for 20 CPU-minutes
    BUILDS.append("cuda")
EXCEPTIONS = [
    line.split()
    for line in Path(__file__).with_name("exceptions.txt").read_text().splitlines()
    if line and not line.startswith("#")
]


@pytest.fixture(params=BUILDS)
def build(request):
    return request.param


def pinned(build, trial):
    if build == "cuda" and not trial.job.target.gpu.evidence:
        build = "no-driver"
    for builds, verdict, pattern in EXCEPTIONS:
        names = {"all", build, *([] if trial.job.target.cudnn else ["no-cudnn"])}
        applies = names.intersection(builds.split(","))
        if applies and re.fullmatch(re.escape(pattern).replace(r"\*", ".*"), trial.name):
            return verdict
    return "reproduced" if trial.form.step == "trigger" else "confirmed"


def as_trigger(catalogue, trial):
    return judge_trigger(trial.outcome, catalogue.symptoms(trial.entry), lambda: True)


def judged(catalogue, trial):
    is_trigger = trial.form.step == "trigger"
    return as_trigger(catalogue, trial) if is_trigger else judge_fix(trial.outcome)


def test_verdicts(build, trials_on, catalogue):
    surprises = [
        f"{trial.name}: {verdict}, pinned as {pinned(build, trial)} ({trial.outcome.detail})"
        for trial in trials_on(build)
        if (verdict := judged(catalogue, trial).verdict) != pinned(build, trial)
    ]
    assert not surprises, "\n".join(surprises)


def test_swap_no_fix_is_reproduced(build, trials_on, catalogue):
    fixes = [trial for trial in trials_on(build) if trial.form.step == "fix"]
    assert fixes
    assert [t.name for t in fixes if as_trigger(catalogue, t).verdict == "reproduced"] == []


def test_swap_no_trigger_is_confirmed(build, trials_on):
    """Except where the build is pinned as immune, which means that its result is right."""
    triggers = [t for t in trials_on(build) if t.form.step == "trigger"]
    triggers = [t for t in triggers if pinned(build, t) != "absent"]
    assert triggers
    assert [t.name for t in triggers if judge_fix(t.outcome).verdict == "confirmed"] == []


@pytest.fixture(scope="module")
def reach():
    """For each stock layer type, those that a change to it selects. None at all is everything."""
    sources = SourceMap(source_tree(BuildOptions()))
    files = {kind: sources.file_of(made[0]) for kind, made in sources.type_classes.items() if made}
    dependence = Dependence(sources)
    return {kind: dependence.types_affected_by(f, sources.code[f]) for kind, f in files.items()}


def test_changed_since_selects_a_case_for_every_layer_type_that_it_runs(build, trials_on, reach):
    missed = set()
    for trial in trials_on(build):
        seen = types_named(trial.job.folder, "".join(run.log for run in trial.job.runs))
        reached = filter(None, map(reach.get, seen))
        if not all(may_use(each, trial.entry, trial.form, trial.job.target) for each in reached):
            missed.add(trial.entry.id)
    assert not missed, f"Run: python tools/record_layer_types.py {' '.join(sorted(missed))}"


def test_sixty_faults_are_reproduced_and_fixed_on_the_default_build(conda_trials, catalogue):
    verdicts = {(trial.entry.id, judged(catalogue, trial).verdict) for trial in conda_trials}
    shown = [
        f for f, verdict in verdicts if verdict == "reproduced" and (f, "confirmed") in verdicts
    ]
    assert len(shown) >= 60


@pytest.mark.parametrize(
    ("build", "variant", "signal", "layer"),
    [
        ("source-unguarded", "alexnet", "SIGFPE", "pool5"),
        ("source-unguarded", "googlenet", "SIGFPE", "loss1/ave_pool"),
        ("conda", "alexnet", "SIGABRT", "fc6"),
        ("conda", "googlenet", "SIGABRT", "loss1/conv"),
    ],
)
def test_small_crops_die_where_they_were_reported_to(trials_on, build, variant, signal, layer):
    names = [f"crop-too-small[{variant}{via}-trigger-cpu]" for via in ("", "-tool")]
    runs = [trial.outcome.run for trial in trials_on(build) if trial.name in names]
    assert [(run.signal, run.layer) for run in runs] == [(signal, layer)] * 2
