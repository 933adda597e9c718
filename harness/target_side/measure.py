"""Measurements for a run's script. A copy lies beside the script, which needs nothing else."""

import json

import numpy as np

MYPY = False
if MYPY:
    from typing import Any

_reported = {}  # type: dict[str, Any]


def report(**values):
    # type: (**Any) -> None
    """Adds numbers, arrays or text to values.json, at once, in case the script dies next."""
    # Arrays are copied now: a blob's memory changes with the next pass.
    _reported.update(json.loads(json.dumps(values, default=lambda array: array.tolist())))
    with open("values.json", "w") as out:
        out.write(json.dumps(_reported))


def weights(net):
    # type: (Any) -> Any
    """Every learnable value of the net, as one vector."""
    return np.concatenate([blob.data.ravel() for blobs in net.params.values() for blob in blobs])


def fill_weights(net, seed=0, scale=0.3):
    # type: (Any, int, float) -> None
    """Random weights that are the same on every build and device, unlike Caffe's fillers."""
    generator = np.random.RandomState(seed)
    for blobs in net.params.values():
        for blob in blobs:
            blob.data[...] = generator.uniform(-scale, scale, blob.data.shape)


def gradient_error(net, layer, loss="loss", step=1e-2, samples=12):
    # type: (Any, str, str, float, int) -> float
    """How far a layer's gradient is from finite differences, as a share of the worst element.

    It is that of the weights, or of the inputs where it has none. NaN means that nothing could be
    compared. Every forward pass must see the same batch.
    """
    if MYPY:
        from . import differences
    else:
        import differences

    place, last = list(net._layer_names).index(layer), len(net.layers) - 1
    blobs, probes = list(net.layers[place].blobs), []  # type: list[Any], list[Any]
    if not blobs:
        net._forward(0, place - 1)
        alone = differences.LoneLayer(net, place)
        net._forward(place, last)
        pulls = np.random.RandomState(0).uniform(0.5, 1.5, alone.forward().size)
        if all(top.count == 1 and top.diff.any() for top in alone.tops):
            pulls = differences.joined(top.diff for top in alone.tops)  # a loss's weight
    for number, blob in enumerate(blobs or alone.bottoms):
        values = np.array(blob.data if blobs else alone.given[number])

        def forward(moved, blob=blob):
            # type: (Any, Any) -> Any
            blob.data[...] = moved
            net._forward(0, last)
            return differences.joined([net.blobs[loss].data.sum(dtype=float)])

        def backward(_, blob=blob, values=values):
            # type: (Any, Any, Any) -> Any
            for each in blobs:
                each.diff[...] = 0
            forward(values, blob)
            net._backward(last, 0)
            return blob.diff

        if blobs:
            slopes = differences.Slopes(values, np.ones(1), forward, backward, 100 * step)
        else:
            slopes = alone.slopes(blob, values, pulls, 100 * step)
        if not number or slopes.gradient.any():  # a later one may be frozen, or hold labels
            probes += [probe for probe in slopes.probes(samples) if probe.compared]
        blob.data[...] = values
    gaps = [abs(p.computed - p.slope) / abs(p.slope or p.computed) for p in probes if p.wrong]
    return float(np.max(gaps + [0.0])) if probes else float("nan")
