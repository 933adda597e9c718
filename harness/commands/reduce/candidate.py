"""One version of the job, on its way to being small."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...data.dataset import Dataset
from ...job import editing
from ...job.model import Layer, Net, Plan
from ...job.spans import FieldPath

LayerKey = tuple[str, FieldPath]


def key_of(layer: Layer) -> LayerKey:
    """It stays the same when the layer is edited."""
    return layer.document.name, layer.path


@dataclass(frozen=True)
class KeptRecords:
    dataset: Dataset
    numbers: tuple[int, ...]


@dataclass(frozen=True)
class Candidate:
    plan: Plan
    records: Mapping[LayerKey, KeptRecords]
    # What Python layers import or open, by its place in the reproducer.
    borrowed: Mapping[str, Path] = field(default_factory=dict)
    start: int = 0  # the iteration of its snapshot
    steps: int = 1  # to train for, or batches to test
    only_used_weights: bool = False
    shows_values: bool = False  # its script ends by naming the blobs that are not finite

    @property
    def layer_count(self) -> int:
        return len({key_of(layer) for net in self.plan.nets for layer in net.layers})

    @property
    def used_records(self) -> dict[LayerKey, KeptRecords]:
        keys = (key_of(layer) for net in self.plan.nets for layer in net.layers)
        return {key: self.records[key] for key in keys if key in self.records}

    @property
    def record_count(self) -> int:
        return sum(len(each.numbers) for each in self.used_records.values())

    def with_net(self, number: int, net: Net) -> "Candidate":
        nets = tuple(net if n == number else old for n, old in enumerate(self.plan.nets))
        return replace(self, plan=replace(self.plan, nets=nets))

    def with_batch(self, batch: int) -> "Candidate":
        nets = tuple(editing.with_batch(net, batch) for net in self.plan.nets)
        return replace(self, plan=replace(self.plan, nets=nets))

    def with_steps(self, steps: int) -> "Candidate":
        """It still ends as the whole job does, with a snapshot and a validation."""
        solver, end = self.plan.solver, self.start + steps
        if solver is None:
            return replace(self, steps=steps)
        plan = editing.with_solver(
            self.plan,
            max_iter=end,
            test_interval=end if solver.test_interval > 0 else None,
            test_iter=[min(count, steps) for count in solver.test_iter],
            snapshot=end if solver.snapshot > 0 else None,
        )
        return replace(self, plan=plan, steps=steps)
