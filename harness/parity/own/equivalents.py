"""Other ways to run a found configuration, each of which must give what the plain one gave."""

import copy
from dataclasses import replace

import numpy as np

from ...catalogue.experiment.job import Job
from ...catalogue.experiment.signals import WrongResult
from ..comparison import expect_alike
from ..observation import Observation, Subject, observe
from .judging import Exercised, Rule


def expect_equivalents(job: Job, done: Exercised, rule: Rule) -> None:
    if done.seen.run["steady"]:
        with rule("each gradient alone", "Backward"):
            _expect_each_gradient_alone(job, done)
        with rule("in place", None):
            _expect_the_same_in_place(job, done)
    with rule("large inputs", "Forward"):
        _expect_numbers_for_large_inputs(job, done)


def _expect_as_before(job: Job, done: Exercised, seen: Observation, how: str, **names: str) -> None:
    """`names` gives the plain run's name for a blob that has another in this one."""
    if "gradient" not in seen.arrays and not seen.run.ok:
        raise WrongResult(f"{how}, {seen.death}")
    for kind in ("output", "gradient"):
        for name, values in seen.arrays[kind].items():
            plain = done.seen.arrays[kind][names.get(name, name) if kind == "output" else name]
            if kind == "output" or plain.any():
                expect_alike(job, values, plain, f"{kind} {name} {how}")


def _expect_each_gradient_alone(job: Job, done: Exercised) -> None:
    """Whichever of its inputs need none, as when the layers below those are frozen."""
    wanted = done.subject.differentiated
    for name in wanted if len(wanted) > 1 else ():
        alone = done.configuration.subject(job.target.schema, [name])
        seen = observe(job, replace(alone, objective=done.subject.objective), job.device)
        _expect_as_before(job, done, seen, f"when only {name} needs a gradient")


def _expect_the_same_in_place(job: Job, done: Exercised) -> None:
    """Nothing says that a layer may be in place, except a net that has it so."""
    if not done.configuration.in_place or done.configuration.tops > 1:
        return
    net = copy.deepcopy(done.subject.net)
    name = net.layer[-1].top[0] = net.layer[-1].bottom[0]
    subject: Subject = replace(done.subject, net=net, outputs=[name], shares_of={name: "top0"})
    seen = observe(job, replace(subject, fenced=False), job.device)
    _expect_as_before(job, done, seen, "in place, as the net has it", **{name: "top0"})


def _expect_numbers_for_large_inputs(job: Job, done: Exercised) -> None:
    """An overflow to infinity may be right. NaN with no infinity is a formula that broke down."""
    if done.configuration.inputs[0].kind != "data":
        return
    large = done.configuration.with_input(0, kind="large_data")
    seen = observe(job, large.subject(job.target.schema), job.device, probed=[])
    for name, values in seen.arrays["output"].items():
        if np.isfinite(values).all() and not done.seen.run["draws"]:
            job.record(f"{done.configuration.title}: output {name} for large inputs", values)
        broke_down = np.isnan(values).any() and not np.isinf(values).any()
        job.expect(not broke_down, f"output {name} is NaN for inputs between -60 and 60")
