"""What the tasks in target_side/job/tracing are told about a net."""

from dataclasses import replace
from typing import Any

from . import editing
from .model import Layer, Net, Plan

GIVEN_TYPES = ("Input", "MemoryData")  # their caller fills their tops
_LINEAR = ("Convolution", "Deconvolution", "InnerProduct")  # long sums of products
# Costly, and known to give the same answer each time and to leave their weights alone.
_STEADY = (*_LINEAR, "Pooling", "LRN", "ReLU", "Concat")
_CLAMPS = {
    "SoftmaxWithLoss": (2.0**-126, "softmax_param"),
    "InfogainLoss": (1e-20, "infogain_loss_param"),
    "MultinomialLogisticLoss": (1e-20, ""),
}


def traced(plan: Plan) -> Plan:
    """Its first net alone, with nothing that tests, displays or writes."""
    net = plan.nets[0]
    net = replace(net, layers=tuple(layer for layer in net.layers if layer.type != "HDF5Output"))
    quiet = editing.with_solver(plan, display=None, snapshot=None, debug_info=None)
    return editing.training_only(quiet, net)


def given_blobs(net: Net) -> list[str]:
    """Those that no data layer fills."""
    tops = (top for layer in net.layers if layer.type in GIVEN_TYPES for top in layer.param.top)
    return [*net.header.input, *tops]


def wiring(plan: Plan) -> dict[str, Any]:
    net = plan.nets[0]
    return {
        "layers": [_facts(net, number) for number in range(len(net.layers))],
        "inputs": list(net.header.input),
        "fed": net.fed_blobs,
        "forces_backward": net.header.force_backward,
    }


def outputs(net: Net, number: int) -> list[int]:
    """Those of a layer's tops that no later layer reads."""
    read = {name for later in net.layers[number + 1 :] for name in later.param.bottom}
    return [index for index, top in enumerate(net.layers[number].param.top) if top not in read]


def _clamp(layer: Layer) -> dict[str, Any] | None:
    """The least probability that a loss takes, and the axis of its softmax if it has one."""
    if layer.type not in _CLAMPS:
        return None
    least, settings = _CLAMPS[layer.type]
    loss = layer.param.loss_param
    axis = getattr(getattr(layer.param, settings, None), "axis", None)
    ignores = axis is not None and loss.HasField("ignore_label")
    return {"least": least, "axis": axis, "ignored": loss.ignore_label if ignores else None}


def _facts(net: Net, number: int) -> dict[str, Any]:
    layer = net.layers[number]
    param = layer.param
    pooling = param.pooling_param
    training = param.phase == 0 if param.HasField("phase") else net.phase == "TRAIN"
    draws = layer.type == "Dropout" or pooling.pool == pooling.STOCHASTIC
    return {
        "name": layer.name,
        "type": layer.type,
        "bottoms": list(param.bottom),
        "tops": list(param.top),
        "outputs": outputs(net, number),
        "clamp": _clamp(layer),
        "in_place": layer.in_place,
        "source": layer.is_source,
        "given": layer.type in GIVEN_TYPES,
        "frozen": [index for index, spec in enumerate(param.param) if not spec.lr_mult],
        "random": training and draws,
        "drops": training and layer.type == "Dropout",
        "linear": layer.type in _LINEAR and not layer.in_place,
        "cancels": layer.type not in (*_LINEAR, "Python"),
        "may_be_random": layer.type not in (*_STEADY, "Dropout"),
        "may_change_weights": layer.type not in _STEADY,
        "takes_maximum": layer.type == "Pooling" and pooling.pool == pooling.MAX,
    }
