"""Looks for NaN and infinity in blobs, without making arrays of their size."""

import numpy as np

MYPY = False
if MYPY:
    from typing import Any


def flaw(blob, part="data"):
    # type: (Any, str) -> str | None
    if not blob.count:
        return None
    values = getattr(blob, part)
    ends = [values.min(), values.max()]
    return "NaN" if np.isnan(ends).any() else "infinity" if np.isinf(ends).any() else None


def first_flaw(blobs, part="data"):
    # type: (Any, str) -> str | None
    return next((found for found in (flaw(blob, part) for blob in blobs) if found), None)


def weight_flaws(net, places):
    # type: (Any, list[int]) -> list[str | None]
    return [first_flaw(net.layers[place].blobs) for place in places]


def blob_flaws(net):
    # type: (Any) -> dict[str, str]
    found = ((name, flaw(blob)) for name, blob in zip(net._blob_names, net._blobs))
    return {name: kind for name, kind in found if kind}
