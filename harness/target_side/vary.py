"""Runs many small nets or solvers in one process, each seeded, and writes a line for each."""

import ctypes
import json
import signal

import caffe
import numpy as np

MYPY = False
if MYPY:
    from typing import Any, Iterator

    from . import measure, seeding
else:
    import measure
    import seeding

_MOST_VALUES = 600  # of one array
_PASSES = 3


def _updates():
    # type: () -> Iterator[Any]
    solver = caffe.get_solver("solver.prototxt")
    seeding.seed(solver.net)
    start = measure.weights(solver.net)
    solver.solve()
    yield measure.weights(solver.net) - start


def _passes(phase, positive, has_backward):
    # type: (str, list[str], bool) -> Iterator[Any]
    seeding.seed_generators()
    net = caffe.Net("net.prototxt", getattr(caffe, phase))
    seeding.seed_inputs(net)
    seeding.seed_weights(net, positive)
    for _ in range(1 if has_backward else _PASSES):
        for _, values in sorted(net.forward().items()):
            yield values
    if has_backward:
        for name in net.outputs:
            blob = net.blobs[name]
            blob.diff.flat = seeding.generator(name).uniform(0.5, 1.5, blob.count)
        net.backward()
        weights = [blob for blobs in net.params.values() for blob in blobs]
        for blob in [net.blobs[name] for name in net.inputs] + weights:
            yield blob.diff


def _sample(values):
    # type: (Any) -> list[float]
    """Evenly spread values, which keep a large array's line short."""
    places = np.linspace(0, values.size - 1, min(values.size, _MOST_VALUES)).astype(int)
    return list(values.ravel()[places].tolist())


def run_all(cpu_seconds):
    # type: (float) -> None
    """The first plan without a line is the one that Caffe died in."""
    with open("plans.json") as plans, open("numbers.jsonl", "w") as out:
        for net, solver, phase, positive in json.load(plans):
            for name, text in ("net", net), ("solver", solver):
                with open(name + ".prototxt", "w") as file:
                    file.write(text or "")
            ctypes.CDLL(None).srand(1)
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
            arrays = (
                _updates() if solver else _passes(phase, positive, "force_backward: true" in net)
            )
            samples = list(map(_sample, arrays))
            out.write(json.dumps([number for each in samples for number in each]) + "\n")
            out.flush()
