"""What every layer must do, whatever it computes."""

from collections.abc import Collection

from ..catalogue.experiment.job import Job
from .comparison import expect_alike
from .observation import SAME_SHAPE, Observation


def expect_slopes(job: Job, seen: Observation, names: Collection[str]) -> None:
    import numpy as np

    for name in names:
        what, probes = f"gradient {name} against finite differences", seen.probes[name]
        job.expect(
            np.isfinite(seen.arrays["slopes"][name][:, 2]).any(), f"{what}: they are all NaN"
        )
        if wrong := [probe for probe in probes if probe.wrong]:
            place, computed, slope, _ = max(wrong, key=lambda p: abs(p.computed - p.slope))
            index = np.unravel_index(int(place), seen.arrays["gradient"][name].shape)
            what += f": {computed:.6g}, expected {slope:.6g} at {list(map(int, index))}"
            factor = computed / slope if slope else 1
            rescaled = (p._replace(computed=p.computed / factor) for p in probes)
            if len(probes) > 1 and factor and not any(probe.wrong for probe in rescaled):
                what += f" (every element is {factor:.3g} times its slope)"
            job.blame(None, "Backward")
            job.expect(False, what)
        if not probes:
            job.note(f"gradient {name} was not checked: rounding or steps hide its slopes")


def expect_inputs_left_alone(job: Job, seen: Observation, in_place: Collection[str] = ()) -> None:
    for step in ("forward", "backward"):
        changed = {*seen.run[f"changed_{step}"]} & {*seen.run["inputs"]} - {*in_place}
        job.expect(not changed, f"the {step} pass changes its input {', '.join(sorted(changed))}")


def expect_accumulation(job: Job, seen: Observation, weights: bool) -> None:
    """Over several passes, the weights' gradients add up, as iter_size needs. No others do."""
    # Before iter_size, a layer was meant to overwrite them.
    weights &= job.target.schema.has_field("SolverParameter.iter_size")
    for name, gradient in sorted(seen.arrays["repeated gradient"].items()):
        is_input = name in seen.run["inputs"]
        if is_input or weights:
            rule = "must be replaced by each pass" if is_input else "must add up over passes"
            expect_alike(job, gradient, seen.arrays["gradient"][name], f"gradient {name} {rule}")


def expect_the_same_rearranged(job: Job, seen: Observation) -> None:
    ways = {
        "reloaded": "after its weights are saved and loaded",
        "reversed": "depends on a sample's place in the batch (if it should, see mixes-samples)",
    }
    for way, how in ways.items():
        for name, values in sorted(seen.arrays[f"{way} output"].items()):
            expect_alike(job, values, seen.arrays["output"][name], f"output {name} {how}")


def expect_no_memory(job: Job, seen: Observation, ignored: Collection[str] = ()) -> None:
    """A net that has had other inputs, or another shape, gives what a new one gives."""
    for kind in [kind for kind in seen.arrays if kind.startswith("used ")]:
        quantity, title = kind.removeprefix("used ").split(", ")
        change = "a pass on other values" if title == SAME_SHAPE else f"reshaping to {title}"
        for name, values in sorted(seen.arrays[kind].items()):
            new = seen.arrays[f"new {quantity}, {title}"][name]
            if name not in ignored and (new == new).all():  # the new net may itself give NaN
                what = f"{quantity} {name} after {change}, against a new net's"
                expect_alike(job, values, new, what)
