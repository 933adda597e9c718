"""Chooses where a Python layer's gradients are held to finite differences, in a user's net."""

import time

import numpy as np

from ..differences import LoneLayer, joined

MYPY = False
if MYPY:
    from typing import Any

_ELEMENTS = 24
_RTOL, _RTOL_OF_WHOLE = 0.03, 0.15  # a move of the whole blob may cross some kinks
_REACH = 4.0  # where activations bend. A net that has just been filled may stay far from it.
_SECONDS = 2.0  # for one blob in one range, so that a slow layer gets fewer elements


def check_layer(replay, task):
    # type: (Any, dict[str, Any]) -> dict[str, Any]
    """The probes of each bottom and weight blob, under the gradient that the net sent back."""
    if not hasattr(replay.net, "_bottom_ids"):
        return {"obstacle": "old pycaffe"}
    layer = LoneLayer(replay.net, replay.places[task["layer"]])
    blobs = [(layer.bottoms[n], {"bottom": n}, n in task["unbounded"]) for n in task["bottoms"]]
    blobs += [(layer.weights[n], {"weights": n}, False) for n in task["weights"]]
    if not (blobs and layer.tops):
        return {}
    pulls = joined(top.diff for top in layer.tops)
    if layer.forward().tobytes() != layer.forward().tobytes():
        return {"obstacle": "random"}
    measured = []
    for blob, which, unbounded in blobs:
        original = np.array(blob.data)
        ranges, largest = [original], float(np.abs(original).max())
        if unbounded and largest and not _REACH / 2 < largest < _REACH * 2:
            ranges.append(original * np.float32(_REACH / largest))
        told = [_measure(layer, blob, values, pulls) for values in ranges]
        layer.forward(blob, original)
        identity = any(np.array_equal(top.data, original) for top in layer.tops)
        measured.append(dict(which, ranges=[each for each in told if each], identity=identity))
    return {"blobs": measured}


def _measure(layer, blob, values, pulls):
    # type: (LoneLayer, Any, Any, Any) -> dict[str, Any] | None
    if not pulls.any() or layer.forward(blob, values).shape != pulls.shape:
        return None
    sizes = np.abs(values[(values != 0) & (np.abs(values) < 1e8)])  # masks aside
    slopes = layer.slopes(blob, values, pulls, float(np.median(sizes)) if sizes.size else 1, _RTOL)
    probes, deadline, hurried = [], time.time() + _SECONDS, False
    for probe in slopes.probes(_ELEMENTS):
        probes.append(probe)
        hurried = time.time() > deadline
        if hurried:
            break
    if 2 * sum(probe.compared for probe in probes) < len(probes):
        # The whole blob's slope stands out where one element's is lost in rounding.
        for scatter in np.random.RandomState(0).uniform(-1, 1, (2, values.size)):
            direction = (np.sign(slopes.gradient) / 2 + scatter) * (values.ravel() != 0)
            probes.append(slopes.at(slice(None), direction, _RTOL_OF_WHOLE))
    if any(probe.wrong for probe in probes) and slopes.moves_in_steps():
        probes = []  # a quantiser has a made-up gradient on purpose
    rows = [[float(values.flat[probe.place]), list(map(float, probe))] for probe in probes]
    return {"probes": rows, "gives": bool(slopes.gradient.any()), "hurried": hurried}
