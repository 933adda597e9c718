"""Shrinks a job, one kind of cut after another, until none of them helps."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...catalogue.loading import Catalogue
from ...job.bench import open_bench
from ...job.request import JobRequest
from ...targets.target import Target
from . import data, layers, settings
from .beginning import begin
from .candidate import Candidate
from .reproducer import Reproducer, write_reproducer

DEFAULT_ATTEMPTS = 1000

# Those that make the later attempts cheaper come first.
_CUTS = (
    data.fewer_steps,
    layers.fewer_nets,
    layers.fewer_layers,
    data.fewer_records,
    settings.smaller_sizes,
    settings.fewer_settings,
)


@dataclass(frozen=True)
class Reduction:
    layers_before: int
    layers: list[str]  # that are left, as "NAME (TYPE)"
    records: int
    attempts: int
    finished: bool  # no cut is left that helps
    reproducer: Reproducer


def reduce_job(
    target: Target,
    request: JobRequest,
    catalogue: Catalogue,
    out: Path,
    most_attempts: int = DEFAULT_ATTEMPTS,
    on_progress: Callable[[Candidate], None] = lambda _: None,
) -> Reduction:
    with open_bench(target, request) as bench:
        search = begin(bench, catalogue, most_attempts)
        layers_before, successes = search.best.layer_count, 0
        while successes < search.successes:
            successes = search.successes
            for cut in _CUTS:
                cut(search)
                on_progress(search.best)
        data.fewer_files(search)
        data.fewer_weights(search)
        best = search.best
        left = [f"{layer.name} ({layer.type})" for net in best.plan.nets for layer in net.layers]
        return Reduction(
            layers_before=layers_before,
            layers=left,
            records=best.record_count,
            attempts=search.attempts,
            finished=not search.exhausted,
            reproducer=write_reproducer(search, out),
        )
