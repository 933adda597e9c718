"""Gives a DetectNet clustering layer what a trained net would: cells that agree on a box."""

import numpy as np

MYPY = False
if MYPY:
    from typing import Any

_CELLS = 4  # on each side of the patch that votes
_LEAST_SIDE = 128  # pixels; layers drop boxes below a least height


def exercise(net, place, layer):
    # type: (Any, int, dict[str, Any]) -> bool
    """Whether a box came out."""
    # A bottom that several layers read is a split, which shares its data with these.
    coverage, offsets = [net.blobs[name].data for name in layer["bottoms"]]
    stride = layer["stride"]
    side = max(_LEAST_SIDE, _CELLS * stride)
    corners = np.array([1, 1, side, side]) + 0.25
    coverage[...] = 0
    offsets[...] = 0
    for row in range(min(_CELLS, coverage.shape[2])):
        for column in range(min(_CELLS, coverage.shape[3])):
            coverage[:, :, row, column] = 1
            offsets[:, :, row, column] = corners - stride * np.array([column, row, column, row])
    net._forward(place, place)
    return any(bool(net.blobs[name].data.any()) for name in layer["tops"])
