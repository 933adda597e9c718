"""Exercises one found configuration, and tells a defect from what a layer does by design."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...catalogue.experiment.job import Job
from ...catalogue.experiment.signals import WrongResult
from ...target_side.closeness import mismatch
from .. import invariants
from ..comparison import expect_as_on_cpu
from ..observation import SAME_SHAPE, Observation, Subject, observe
from .configuration import Configuration

# How a layer says that it has no backward pass, or none for one of its inputs.
_NO_GRADIENT = re.compile(
    r"implement|support|back-?prop|backward|propagate|gradient|differentia", re.IGNORECASE
)


@dataclass(frozen=True)
class Exercised:
    configuration: Configuration
    subject: Subject
    seen: Observation
    refusals: int  # how many of the gradients to ask for were refused first

    @property
    def runs(self) -> bool:
        """Whether the forward pass ended, with numbers."""
        outputs = self.seen.arrays["output"].values()
        return bool(outputs) and all(np.isfinite(values).all() for values in outputs)


def exercise(
    job: Job, configuration: Configuration, device: str, places: int, refusals: int = 0
) -> Exercised:
    """Asks for every gradient, then for the first input's, then the weights', then for none."""
    named = zip(configuration.names, configuration.inputs, strict=True)
    real = [name for name, each in named if each.may_have_gradient]
    requests: list[list[str] | None] = [real, real[:1], [], None]
    observed, last = partial(observe, job, device=device, places=places, reuse=bool(places)), None
    for step in range(refusals, len(requests)):
        if last and requests[step] == requests[step - 1]:
            continue
        subject = configuration.subject(job.target.schema, requests[step])
        seen = observed(subject)
        last = Exercised(configuration, subject, seen, step)
        message = seen.run.failure.message if seen.run.failure else seen.run.ending
        if not (seen.stage == "backward" and seen.refused and _NO_GRADIENT.search(message)):
            break
    assert last
    if configuration.tops > 1 and last.seen.complete and any(_mismatches(last.seen)):
        # Further outputs are often only for looking at, and take no gradient back.
        subject = replace(last.subject, objective=configuration.top_names[:1])
        seen = observed(subject)
        return replace(last, subject=subject, seen=seen) if seen.complete else last
    return last


def _mismatches(seen: Observation, given: bool = True) -> Iterator[str]:
    """The blobs whose gradient is not the slope, among those that are given one, or are not."""
    for name, probes in seen.probes.items():
        if seen.arrays["gradient"][name].any() == given and any(probe.wrong for probe in probes):
            yield name


def by_design(done: Exercised) -> dict[str, str]:
    """The gradients that are not derivatives and are not meant to be, each with how we know."""
    seen, configuration, reasons = done.seen, done.configuration, {}
    is_loss = all(values.size == 1 for values in seen.arrays["output"].values())
    for name in _mismatches(seen):
        is_input = name in seen.run["inputs"]
        if "not-derivative" in configuration.excuses:
            reasons[name] = configuration.excuses["not-derivative"]
        elif name in seen.run["flat"]:
            reasons[name] = "its output moves in steps, so the gradient is an estimate"
        elif name in seen.run["copies"]:
            reasons[name] = "its output is its input, so it is there to change the gradient"
        elif not is_input and name in seen.run["changed_forward"]:
            reasons[name] = "the forward pass itself moves these weights"
        elif is_loss and not is_input and _same_signs(seen, name):
            reasons[name] = "a loss's own weights get a rescaled step, as class centres do"
        elif configuration.doubtful:
            reasons[name] = "it is right for masks of zeros and ones, and not for fractions"
    return reasons


def _same_signs(seen: Observation, name: str) -> bool:
    return all(p.computed * p.slope > 0 or abs(p.slope) <= p.allowed for p in seen.probes[name])


def _held_to_slopes(done: Exercised) -> list[str]:
    gradients, excused = done.seen.arrays["gradient"], by_design(done)
    return [name for name in done.seen.probes if gradients[name].any() and name not in excused]


def has_checked_gradient(done: Exercised) -> bool:
    return any(done.seen.probes[name] for name in _held_to_slopes(done))


def expect_a_gradient(job: Job, done: Exercised, guessed: bool) -> Iterator[str]:
    """A layer that turns one map into another must pass a gradient back, or refuse to.

    A `guessed` setting may be one that turns the gradient off.
    """
    seen, configuration = done.seen, done.configuration
    for name in (each for each in _mismatches(seen, given=False) if each not in seen.run["flat"]):
        what = f"its output depends on {name}, and its backward pass gives that no gradient"
        arrays = [values for values in seen.arrays["output"].values() if values.size > 1]
        meant = "not-derivative" in configuration.excuses or name in seen.run["copies"]
        one_to_one = len(arrays) == len(configuration.inputs) == configuration.tops == 1
        job.expect(meant or guessed or not one_to_one, what)
        yield what


def stable_numbers(done: Exercised) -> dict[str, Any]:
    """None where even a new, seeded net does not give the same again."""
    seen = done.seen
    if not seen.run.values.get("repeatable"):
        return {}
    repeated = {} if seen.run["steady"] else seen.arrays["repeated output"]
    numbers = {name: v for name, v in seen.numbers.items() if name[:6] == "output" or v.any()}
    return numbers | {f"later output {name}": values for name, values in repeated.items()}


def expect_sound(job: Job, done: Exercised) -> Iterator[str]:
    """Raises WrongResult at a defect. Yields a remark on each thing that is by design."""
    seen, excused = done.seen, by_design(done)
    if not seen.complete:
        raise WrongResult(seen.death)
    for name, values in seen.numbers.items():
        job.expect(np.isfinite(values).all(), f"{name} is not finite")
    invariants.expect_inputs_left_alone(job, seen)
    invariants.expect_slopes(job, seen, _held_to_slopes(done))
    yield from (f"its gradient is not checked by finite differences: {r}" for r in excused.values())
    if not seen.run["repeatable"]:
        yield "it is random, so its numbers are not compared"
        return
    learns = any(values.any() for values in seen.arrays["gradient"].values())
    if seen.run["steady"]:
        weights_are_excused = excused.keys() - set(seen.run["inputs"])
        adds_up = "one-pass" not in done.configuration.excuses and not weights_are_excused
        invariants.expect_accumulation(job, seen, weights=adds_up)
        invariants.expect_the_same_rearranged(job, seen)
    elif not learns:
        yield from [] if seen.run["draws"] else ["each pass depends on those before it"]
        return
    # What the backward pass leaves at zero is no gradient, and may be the layer's scratch space.
    unused = [name for name, values in seen.arrays["gradient"].items() if not values.any()]
    if learns or _forgets(seen):
        invariants.expect_no_memory(job, seen, ignored=unused)
    else:
        yield "each pass depends on those before it"
    if not seen.run.ok and seen.stage == "reuse":
        yield f"it refuses to be reshaped to {seen.run['twin']}"


def _forgets(seen: Observation) -> bool:
    used, new = (seen.arrays[f"{who} output, {SAME_SHAPE}"] for who in ("used", "new"))
    return not any(mismatch(used[name], new[name]) for name in new)


def expect_like_cpu(job: Job, gpu: Exercised, cpu: Exercised) -> None:
    """As far as both have code. A layer that draws numbers draws others on each device."""
    if not all(each.seen.run.values.get("repeatable") for each in (gpu, cpu)):
        return
    if gpu.seen.run["draws"] or cpu.seen.run["draws"]:
        return
    on_gpu, on_cpu = stable_numbers(gpu), stable_numbers(cpu)
    if gpu.subject.objective != cpu.subject.objective:
        on_cpu = {name: values for name, values in on_cpu.items() if "output" in name}
    # A CPU pass that is an empty stub gives no gradient. A GPU one that does is a defect.
    on_gpu = gpu.seen.numbers | on_gpu
    expect_as_on_cpu(job, on_gpu, {n: v for n, v in on_cpu.items() if n in on_gpu}, "the GPU")
