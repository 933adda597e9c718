"""Checks a fork's own data layer, by the batches that it makes of a tiny data set."""

from typing import Any

import numpy as np

from ...catalogue.experiment.job import Job
from ..comparison import expect_as_on_cpu, record_all
from .defects import Defects
from .feeding import Reading, read, read_as_in, read_aside, read_by_schema
from .library import library_of

_MOST_USES = 3
_SIDE = 24


def check_source(job: Job, kind: str) -> None:
    readings, target = {}, job.target
    if kind in target.layer_types:
        uses = library_of(target).uses(kind)[:_MOST_USES]
        readings = {f"{use.title}: ": read_as_in(target, use, _SIDE) for use in uses}
        if not any(each.batches for each in readings.values()):
            readings[""] = read_by_schema(target, kind)
    if not any(each.batches for each in readings.values()):
        endings = (each.run.ending for each in readings.values())
        ending = next(endings, "it names no file or database that could be made for it")
        job.skip(
            f"no data was found that the data layer {kind} reads ({ending}). "
            "Write a case that feeds it (see docs/writing-cases.md)"
        )
    defects = Defects(job, kind)
    for title, first in readings.items():
        if first.batches:
            with defects.told(title.removesuffix(": ") or kind, "its batches"):
                _check(job, kind, title, first)
    defects.raise_any()


def _check(job: Job, kind: str, title: str, first: Reading) -> None:
    now = read(job, first.feed, job.device)
    job.expect(now.batches, f"it died while reading: {now.run.ending}")
    job.cover(kind, "forward")
    job.expect(now.batches[0][0].any(), "its first batch is all zeros")
    again = now if job.device == "cpu" else read_aside(job.target, first.feed)
    seen, on_cpu, repeated = (_numbers(title, each) for each in (now, first, again))
    if not all(np.array_equal(values, repeated.get(name, ())) for name, values in on_cpu.items()):
        job.note(f"{kind}: it is random, so its numbers are not compared")
        return
    record_all(job, seen)
    expect_as_on_cpu(job, seen, on_cpu, "the GPU")


def _numbers(title: str, reading: Reading) -> dict[str, Any]:
    return {
        f"{title}output top{top}, batch {batch}": values
        for batch, tops in enumerate(reading.batches)
        for top, values in enumerate(tops)
    }
