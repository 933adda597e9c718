"""What every layer must do, whatever it computes."""

from collections.abc import Collection

from ..catalogue.experiment.job import Job
from .comparison import expect_alike, slope_mismatch
from .observation import SAME_SHAPE, Observation


def expect_slopes(job: Job, seen: Observation, excused: Collection[str] = ()) -> None:
    for name, rows in sorted(seen.arrays["slopes"].items()):
        if name not in excused:
            mismatch = slope_mismatch(seen.arrays["gradient"][name], rows)
            job.expect(not mismatch, f"gradient {name} against finite differences: {mismatch}")


def expect_inputs_left_alone(job: Job, seen: Observation, in_place: Collection[str] = ()) -> None:
    for step in ("forward", "backward"):
        changed = {*seen.run[f"changed_{step}"]} & {*seen.run["inputs"]} - {*in_place}
        job.expect(not changed, f"the {step} pass changes its input {', '.join(sorted(changed))}")


def expect_accumulation(job: Job, seen: Observation, weights: bool) -> None:
    """Over several passes, the weights' gradients add up, as iter_size needs. No others do."""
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
            if name not in ignored and (abs(new) < float("inf")).all():
                what = f"{quantity} {name} after {change}, against a new net's"
                expect_alike(job, values, new, what)
