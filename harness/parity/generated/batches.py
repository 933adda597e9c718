"""Turns generated nets into plans for the target, runs them in batches, and judges each."""

import base64
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from google.protobuf import text_format

from ...catalogue.experiment.job import Job
from ...layers.draws import Invalid
from ...observed.scene import Scene
from ...targets.running.command import NO_STACK
from ...targets.running.supervisor import TARGET_SIDE
from ...targets.target import Target
from . import reference
from .nets import DrawnNet, Unsupported
from .reference import Numbers

REPLAY = TARGET_SIDE / "replay.py"


@dataclass(frozen=True)
class Prepared:
    """A net, with all that is needed to run and judge it."""

    net: DrawnNet
    choices: tuple[int, ...]
    message: Any  # its NetParameter, as it is first set up
    solver: Any  # its SolverParameter, or None
    values: Numbers
    right: Numbers

    def scenes(self, device: str, has_cudnn: bool = False) -> Iterator[Scene]:
        """For the conditions of known faults."""
        net = self.net
        accumulates = net.accumulates or bool(self.solver and self.solver.iter_size > 1)
        below = {f"below_{name}" for name in net.differentiated}
        for each in filter(None, (net, net.before)):
            yield Scene(
                list(self.message.layer),
                each.shapes,
                learning={x.name for x in net.layers if x.weights} | below,
                solver=self.solver,
                on_gpu=device == "gpu",
                has_cudnn=has_cudnn,
                trains=bool(net.objective),
                accumulates=accumulates,
                set_up_with=net.before.shapes if net.before and each is net else None,
            )

    def plan(self) -> dict[str, Any]:
        """What target_side/replay.py takes."""
        net, values = self.net, self.values
        overwritten = {top for layer in net.layers for top in layer.tops}
        steps = net.solver["max_iter"] if net.solver else 0
        is_hdf5 = "HDF5" in str(self.solver)
        places = {n: (x.name, p) for x in reversed(net.layers) for p, n in enumerate(x.weights)}
        return {
            "net": text_format.MessageToString(self.message),
            "solver": self.solver and text_format.MessageToString(self.solver),
            "steps": steps,
            "state": net.reloads and steps > 1 and f"run_iter_2.solverstate{'.h5' * is_hdf5}",
            "phase": net.phase,
            "before": net.before and _inputs(net.before, net.before.values()),
            "inputs": _inputs(net, values),
            "weights": {name: _pack(values[name]) for name in net.weights},
            "weight_places": places,
            "starts": net.accumulates and {n: _pack(values[f"{n}_start"]) for n in net.weights},
            "outputs": net.outputs,
            "weighed": {
                name if weight else f"{name}_weighed": weight or 1
                for name, weight in net.objective.items()
                if net.shapes[name]
            },
            "gradients": [name[9:] for name in self.right if name.startswith("gradient ")],
            "left_alone": [name for name in net.inputs if name not in overwritten],
            "reloads": net.reloads,
        }


def prepare(net: DrawnNet, choices: Sequence[int], target: Target) -> Prepared:
    """Raises Invalid or Unsupported."""
    message = (net.before or net).message(target.schema, target.layer_types)
    solver, values = _solver(net, target), net.values()
    right = reference.expected(net, values)
    if net.before:
        reference.expected(net.before, net.before.values())
    return Prepared(net, tuple(choices), message, solver, values, right)


def _solver(net: DrawnNet, target: Target) -> Any:
    if not net.solver:
        return None
    fields: dict[str, Any] = net.solver | {"net": "net.prototxt", "snapshot_after_train": False}
    if net.reloads:
        fields |= {"snapshot": 2, "snapshot_prefix": "run"}
        fields |= {"snapshot_format": "HDF5"} if net.seed % 2 else {}
    if not target.schema.has_field("SolverParameter.type"):
        fields["solver_type"] = fields.pop("type").upper()
    try:
        if net.reloads and not target.has_call("Solver.restore"):
            raise ValueError("restore")
        return target.schema.message("SolverParameter")(**fields)
    except ValueError as error:
        raise Unsupported(str(error)) from None


def _pack(values: Any) -> list[Any]:
    return [values.shape, base64.b64encode(values.astype("<f4").tobytes()).decode()]


def _inputs(net: DrawnNet, values: Numbers) -> dict[str, Any]:
    names = [*net.inputs, *(f"{name}_share" for name in net.shared_outputs)]
    return {f"{n}_in" if n in net.differentiated else n: _pack(values[n]) for n in names}


def first_failure(job: Job, batch: Sequence[Prepared]) -> tuple[Prepared, str] | None:
    """One process runs them all, until Caffe dies."""
    job.copy(REPLAY)
    job.write("plans.jsonl", "".join(json.dumps(each.plan()) + "\n" for each in batch).encode())
    job.write("numbers.jsonl", b"")
    run = job.python("import replay\nreplay.run_all()", env=NO_STACK, may_fail=True)
    lines = job.path("numbers.jsonl").read_text().split("\n")[:-1]
    for each, line in zip(batch, lines, strict=False):
        seen = {
            name: np.frombuffer(base64.b64decode(data), "<f4").reshape(shape).astype(float)
            for name, (shape, data) in sorted(json.loads(line).items(), key=_outputs_first)
        }
        with suppress(Invalid):
            if wrong := reference.mismatch(each.net, each.values, each.right, seen):
                return each, wrong
            job.configurations += 1
    return None if run.ok else (batch[min(len(lines), len(batch) - 1)], f"Caffe died: {run.ending}")


def _outputs_first(item: tuple[str, Any]) -> tuple[bool, str]:
    return not item[0].startswith("output"), item[0]


def write_reproducer(job: Job, failed: Prepared) -> None:
    """The job's last run then needs nothing but its folder, and fails as the net did."""
    gaps = reference.allowed(failed.net, failed.values, failed.right, thorough=True)
    allowed: Numbers = {f"allowed {name}": gap for name, gap in gaps.items()}
    np.savez(job.path("expected.npz"), **failed.right, **allowed)
    job.copy(REPLAY)
    job.write("plan.json", json.dumps(failed.plan()))
    job.python("import replay\nreplay.reproduce()", may_fail=True)
