"""Turns generated nets into plans for the target, runs them in batches, and judges each."""

import base64
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from google.protobuf import text_format

from ...catalogue import needs
from ...catalogue.experiment.job import Job
from ...layers.draws import Invalid
from ...observed.scene import Scene
from ...targets.running.command import NO_STACK
from ...targets.running.supervisor import TARGET_SIDE
from ...targets.target import Target
from . import reference
from .forms import FORMS, holding
from .nets import SINCE_1_0, DrawnNet, Unsupported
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
        # Conditions look for weights that wait for a gradient, however the net asks for it.
        below = {f"below_{name}": name for name in net.differentiated}
        implied = [dict(name=x, top=[top]) for x, top in below.items() if net.asks != "weights"]
        layers = type(self.message)(layer=implied).layer
        for each in filter(None, (net, net.before)):
            yield Scene(
                [*layers, *(self._holding if net.reloads == "prototxt" else self.message).layer],
                each.shapes,
                learning={x.name for x in net.layers if x.weights} | below.keys(),
                solver=self.solver,
                on_gpu=device == "gpu",
                has_cudnn=has_cudnn,
                trains=bool(net.objective or net.differentiated),
                accumulates=accumulates,
                set_up_with=net.before.shapes if net.before and each is net else None,
            )

    @cached_property
    def plan(self) -> dict[str, Any]:
        """What target_side/replay.py takes."""
        net, values = self.net, self.values
        overwritten = {top for layer in net.layers for top in layer.tops}
        steps = net.solver["max_iter"] if net.solver else 0
        is_hdf5 = "HDF5" in str(self.solver)
        places = {n: (x.name, p) for x in reversed(net.layers) for p, n in enumerate(x.weights)}
        losses = {x.tops[0] for x in net.layers if x.definition.role == "loss"}
        is_forced = net.asks == "force_backward"
        pulls = {n: _pack(values[f"{n}_share"]) for n in net.shared_outputs if is_forced}
        for name, weight in net.objective.items():
            if name not in pulls and name not in losses:
                pulls[f"{name}_weighed" if weight is None else name] = _pack(
                    np.array(1 if weight is None else weight)
                )
        return {
            "net": text_format.MessageToString(FORMS[net.form](self.message)),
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
            "pulls": pulls,
            "stale": net.differentiated if is_forced else [],
            "gradients": [name[9:] for name in self.right if name.startswith("gradient ")],
            "left_alone": [name for name in net.inputs if name not in overwritten],
            "reloads": net.reloads,
            "held": self._held(),
            "counts": {layer.name: len(layer.weights) for layer in net.layers},
        }

    @cached_property
    def _holding(self) -> Any:
        weights = {x.name: [self.values[name] for name in x.weights] for x in self.net.layers}
        return holding(self.message, weights, self.net.reloads)

    def _held(self) -> str | None:
        """The file from which a second net takes the weights, unless Caffe is to write it."""
        way = self.net.reloads
        if way not in ("prototxt", "doubles", "old caffemodel"):
            return None
        if way == "prototxt":
            return text_format.MessageToString(FORMS[self.net.form](self._holding))
        return base64.b64encode(self._holding.SerializeToString()).decode()


def prepare(net: DrawnNet, choices: Sequence[int], target: Target) -> Prepared:
    """Raises Invalid or Unsupported."""
    if not target.schema.has_field(SINCE_1_0):
        net.form, net.reloads = DrawnNet.form, net.reloads and "caffemodel"
    if net.reloads == "hdf5" and not needs.hdf5.met(target):
        net.reloads = "caffemodel"
    if any(0 in shape for shape in net.shapes.values()) and not target.has_empty_blobs:
        raise Unsupported("empty blobs")
    message = (net.before or net).message(target.schema, target.layer_types)
    solver, values = _solver(net, target), net.values()
    right = reference.expected(net, values)
    if net.before:
        reference.forward(net.before, net.before.values())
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
    return {blob: _pack(values[name]) for blob, name in net.fed.items()}


def failures(job: Job, batch: Sequence[Prepared]) -> Iterator[tuple[Prepared, str]]:
    """One process runs them all, and another takes over if Caffe dies."""
    job.copy(REPLAY)
    job.write("plans.jsonl", "".join(json.dumps(each.plan) + "\n" for each in batch).encode())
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
                yield each, wrong
            job.configurations += 1
    if not run.ok:
        yield batch[min(len(lines), len(batch) - 1)], f"Caffe died: {run.ending}"
        if (rest := batch[len(lines) + 1 :]) and not run.timed_out:
            yield from failures(job, rest)


def _outputs_first(item: tuple[str, Any]) -> tuple[bool, str]:
    return not item[0].startswith("output"), item[0]


def write_reproducer(job: Job, failed: Prepared) -> None:
    """The job's last run then needs nothing but its folder, and fails as the net did."""
    gaps = reference.allowed(failed.net, failed.values, failed.right, thorough=True)
    allowed: Numbers = {f"allowed {name}": gap for name, gap in gaps.items()}
    np.savez(job.path("expected.npz"), **failed.right, **allowed)
    job.copy(REPLAY)
    job.write("plan.json", json.dumps(failed.plan))
    job.python("import replay\nreplay.reproduce()", may_fail=True)
