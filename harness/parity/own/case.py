"""The case that checks one of a target's own layer types, in every configuration found for it."""

import re
from typing import NoReturn

import numpy as np

from ...catalogue.experiment.job import Job
from ...catalogue.experiment.signals import WrongResult
from ..observation import observe
from . import judging
from .configuration import Configuration
from .equivalents import expect_equivalents
from .finding import Found, find
from .judging import Exercised
from .sources import check_source

_EVERY_PLACE = 400  # of a small blob, in the configurations that are known to run
_SOME_PLACES = 16
_MOST_ELEMENTS_FOR_EVERY_PLACE = 5000
_MOST_DEFECTS_TOLD = 4
_NOT_EMULATED = re.compile(
    "(?:the kernel launched at .*|a cuDNN call) needs what the emulation lacks.*"
)
GIVE_A_NET = "Give --layers-from a net that uses it (see docs/own-layers.md)"


def check(job: Job, kind: str) -> None:
    job.cover(kind, "none")
    found = find(job.target, kind)
    if found.takes_no_input:
        check_source(job, kind)
        return
    if found.gpu_only and job.device == "cpu":
        job.skip(
            f"{kind} has no CPU code"
            + ("" if job.target.gpu.evidence else ": use --caffe emulated-gpu, or a GPU")
        )
    if found.broken:
        _fail_as_broken(job, found)
    if not found.working:
        last = found.furthest.problem if found.furthest else "no net gives it inputs"
        job.skip(f"no settings and inputs were found that {kind} takes ({last}). {GIVE_A_NET}")
    _Examination(job, kind, found).run()


def _fail_as_broken(job: Job, found: Found) -> NoReturn:
    """It is run again, so that the result has its log and its folder."""
    assert found.broken
    configuration = found.broken.configuration
    if not found.broken.seen.run.timed_out:
        observe(job, configuration.subject(job.target.schema), job.device, probed=[])
    job.runs.append(found.broken.seen.run)
    seen = found.broken.seen
    raise WrongResult(
        f"{configuration.title}: {found.broken.problem if seen.run.ok else seen.death}"
    )


class _Examination:
    def __init__(self, job: Job, kind: str, found: Found) -> None:
        self.job, self.kind, self.found = job, kind, found
        self.defects: list[str] = []
        self.remarks: dict[str, None] = {}
        self.first: dict[str, Exercised] = {}  # by device
        self.failed_run = len(job.runs)

    def run(self) -> None:
        for configuration in self.found.working:
            small = configuration.size <= _MOST_ELEMENTS_FOR_EVERY_PLACE
            self._examine(configuration, _EVERY_PLACE if small else _SOME_PLACES, varied=False)
        for configuration in self.found.varied:
            if any(run.timed_out for run in self.job.runs):
                break
            self._examine(configuration, _SOME_PLACES, varied=True)
        for remark in self.remarks:
            self.job.note(f"{self.kind}: {remark}")
        if self.defects:
            self.job.runs.append(self.job.runs[self.failed_run])  # a result shows the last log
            more = len(self.defects) - _MOST_DEFECTS_TOLD
            told = self.defects[:_MOST_DEFECTS_TOLD] + [f"and {more} more"] * (more > 0)
            raise WrongResult("\n".join(told))

    def _examine(self, configuration: Configuration, places: int, varied: bool) -> None:
        job, cpu = self.job, None
        if job.device == "gpu" and not self.found.gpu_only:
            cpu = self._exercise(configuration, "cpu", 0, varied)
            if varied and not self._adds_something(cpu, "cpu"):
                return
        done = self._exercise(configuration, job.device, places, varied)
        if varied and not cpu and not self._adds_something(done, job.device):
            return
        gap = _NOT_EMULATED.search(done.seen.run.log)
        if gap or done.seen.is_stub:
            if not varied and not job.checks:
                job.skip(f"its GPU code cannot run here: {gap[0] if gap else 'it is a stub'}")
            return
        if done.runs:
            job.cover(self.kind, "gradient" if judging.has_checked_gradient(done) else "forward")
        for name, values in judging.stable_numbers(done).items():
            job.record(f"{configuration.title}: {name}", values)
        try:
            self.remarks |= dict.fromkeys(judging.expect_sound(job, done))
            if cpu:
                judging.expect_like_cpu(job, done, cpu)
            if not varied and done.seen.run["repeatable"]:
                expect_equivalents(job, done)
            self.remarks |= dict.fromkeys(judging.expect_a_gradient(job, done, varied))
            # Where another configuration already fails, a baseline sees this one go.
            job.record(f"{configuration.title}: its clean result", [1])
        except WrongResult as wrong:
            self.failed_run = self.failed_run if self.defects else len(job.runs) - 1
            self.defects.append(
                f"{configuration.title} ({job.commands[-1].script}): {wrong.detail}"
            )

    def _exercise(self, each: Configuration, device: str, places: int, varied: bool) -> Exercised:
        refusals = self.first[device].refusals if varied else 0
        done = None if places else self.found.on_cpu.get(each.key)
        done = done or judging.exercise(self.job, each, device, places, refusals)
        if device == "cpu":
            self.found.on_cpu[each.key] = done
        self.first.setdefault(device, done)
        return done

    def _adds_something(self, done: Exercised, device: str) -> bool:
        """A guessed setting may be one that the layer refuses, or does not read."""
        if not done.runs:
            return False
        numbers, first = done.seen.numbers, self.first[device].seen.numbers
        alike = numbers.keys() == first.keys() and all(
            np.array_equal(values, first[name]) for name, values in numbers.items()
        )
        return not alike or (device == "cpu" and done.refusals > 0 and self.job.device == "gpu")
