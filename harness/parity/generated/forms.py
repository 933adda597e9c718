"""The other ways to write a net and its weights, which Caffe must read as the same."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...layers import scaffolding
from ...layers.record import Array
from ...targets.schema import is_repeated

Weights = Mapping[str, Sequence[Array]]  # by layer


def with_input_layer(net: Any) -> Any:
    shapes = {name: shape.dim for name, shape in zip(net.input, net.input_shape, strict=True)}
    layers = [scaffolding.given("given", shapes), *net.layer]
    return type(net)(layer=layers, force_backward=net.force_backward)


def with_input_dim(net: Any) -> Any:
    """It has four numbers for each input, so other nets stay as they are."""
    if any(len(shape.dim) != 4 for shape in net.input_shape):
        return net
    old = copy.deepcopy(net)
    old.ClearField("input_shape")
    old.input_dim.extend(side for shape in net.input_shape for side in shape.dim)
    return old


def with_debug_info(net: Any) -> Any:
    logged = copy.deepcopy(net)
    logged.debug_info = True
    return logged


def as_layers(net: Any) -> Any:
    """With `layers`, as before 2015, unless it has a type or a field that they lack."""
    old = copy.deepcopy(with_input_dim(net))
    old.ClearField("layer")
    try:
        for layer in net.layer:
            _as_old_layer(layer, old.layers.add())
    except (KeyError, AttributeError):
        return net
    return old


def _as_old_layer(layer: Any, old: Any) -> None:
    types = {name.replace("_", ""): number for name, number in old.LayerType.items()}
    old.type = types[scaffolding.OLD_NAMES.get(layer.type, layer.type).upper()]
    old.name = layer.name
    old.param.extend(spec.name for spec in layer.param if any(x.name for x in layer.param))
    old.blobs_lr.extend(spec.lr_mult for spec in layer.param)
    old.weight_decay.extend(spec.decay_mult for spec in layer.param)
    for field, value in layer.ListFields():
        if field.name not in ("name", "type", "param"):
            own = getattr(old, field.name)
            own.extend(value) if is_repeated(field) else own.CopyFrom(value)


FORMS: dict[str, Callable[[Any], Any]] = {
    "input_shape": lambda net: net,
    "an Input layer": with_input_layer,
    "debug_info": lambda net: with_debug_info(with_input_dim(net)),
    "layers": as_layers,
}


def holding(net: Any, weights: Weights, way: str) -> Any:
    """A copy with the weights in its layers, for that one of nets.RELOADS."""
    net = copy.deepcopy(net)
    for layer in net.layer:
        for values in weights.get(layer.name, ()):
            blob = layer.blobs.add()
            (blob.double_data if way == "doubles" else blob.data).extend(values.ravel().tolist())
            if way == "old caffemodel" and values.ndim <= 4:
                blob.num, blob.channels, blob.height, blob.width = (1, 1, 1, 1, *values.shape)[-4:]
            else:
                blob.shape.CopyFrom(type(blob.shape)(dim=values.shape))
    if way != "prototxt":
        # A file's layers are found by name, and those that the net lacks are passed over.
        held = [layer for layer in reversed(net.layer) if layer.blobs]
        stranger = copy.deepcopy(held[0])
        stranger.name = "stranger"
        net = type(net)(input=net.input, layer=[stranger, *held])
    return as_layers(net) if way == "old caffemodel" else net
