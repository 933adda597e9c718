"""The shapes of a net's inputs, in any of the three ways that Caffe takes them."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

from ..layers import named
from ..layers.record import Shape


def input_shapes(net: Any) -> dict[str, Shape]:
    return {name: tuple(dims[place]) for name, dims, place in _declarations(net)}


def twins(net: Any, larger_images: bool = True) -> dict[str, Any]:
    """The net with a larger batch, and with larger images, where it has those."""
    first = next(iter(input_shapes(net).values()), ())
    found = {}
    if first:
        found["a larger batch"] = _reshaped(
            net, lambda shape: (shape[0] + 1, *shape[1:]) if shape[:1] == first[:1] else shape
        )
    if len(first) == 4 and larger_images:
        larger = (2 * first[2], first[3] + 4)
        found["larger images"] = _reshaped(
            net, lambda shape: (*shape[:-2], *larger) if shape[1:][-2:] == first[2:] else shape
        )
    return found


def _reshaped(net: Any, change: Callable[[Shape], Shape]) -> Any:
    twin = copy.deepcopy(net)
    for _, dims, place in _declarations(twin):
        dims[place] = change(tuple(dims[place]))
    return twin


def _declarations(net: Any) -> Iterator[tuple[str, Any, slice]]:
    """Each input, the repeated field that holds its shape, and the place in that."""
    whole = slice(None)
    for number, name in enumerate(net.input):
        if net.input_dim:
            yield name, net.input_dim, slice(4 * number, 4 * number + 4)
        elif number < len(net.input_shape):
            yield name, net.input_shape[number].dim, whole
    for layer in (layer for layer in net.layer if named(layer.type).role == "input"):
        for name, shape in zip(layer.top, layer.input_param.shape, strict=False):
            yield name, shape.dim, whole
