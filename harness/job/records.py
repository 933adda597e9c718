"""Which record a data layer put in a row of a batch."""

from dataclasses import dataclass, replace

from ..data.dataset import Damaged, Dataset, Unreadable
from ..data.opening import dataset_of
from . import editing
from .bench import Bench
from .model import Layer, Plan, fields
from .wiring import wiring

_EXACT_IN_FLOAT32 = 1 << 24


@dataclass(frozen=True)
class DataRecord:
    layer: Layer
    source: str
    number: int  # from 0
    name: str  # such as "key 00000040"

    def __str__(self) -> str:
        return f"record {self.number} ({self.name})"


def find_record(bench: Bench, plan: Plan, source: int, batch: int, row: int) -> DataRecord | None:
    """`source` numbers a layer of the first net, and `batch` counts from the start of the run."""
    layer = plan.nets[0].layers[source]
    dataset = dataset_of(layer.param, bench.request.folder, bench.target.schema)
    if not dataset or not layer.batch_size or row >= layer.batch_size:
        return None
    skips = any(getattr(owner, "rand_skip", 0) for _, owner, _ in fields(layer.param))
    try:
        number: int | None = (batch * layer.batch_size + row) % dataset.count()
        if dataset.shuffled or skips:
            number = _ask_twin(bench, plan, source, dataset, batch, row)
        if number is None:
            return None
        return DataRecord(layer, dataset.source, number, dataset.name_of(number))
    except (Unreadable, Damaged, NotImplementedError):
        return None


def _ask_twin(
    bench: Bench, plan: Plan, source: int, dataset: Dataset, batch: int, row: int
) -> int | None:
    """With the same seed, Caffe shuffles a twin that holds the records' numbers the same way."""
    net = plan.nets[0]
    sources = [layer for layer in net.layers if layer.is_source]
    if sources[: source + 1] != list(net.layers[: source + 1]):
        return None  # the fillers of an earlier layer have drawn random numbers
    if dataset.count() > _EXACT_IN_FLOAT32:
        return None
    sources[source] = twin = sources[source].edited()
    dataset.write_numbered(twin.param, bench.new_folder())
    asked = editing.training_only(plan, replace(net, layers=tuple(sources)))
    asked = replace(asked, weights=(), snapshot=None)
    task = wiring(asked) | {"passes": batch + 1, "blob": twin.param.top[-1]}
    run = bench.run_job("tracing.watching.pull_numbers", asked, **task)
    return int(run["numbers"][row]) if run.ok else None
