"""What the tasks in target_side/job/tracing are told about a net."""

from dataclasses import replace
from typing import Any

from . import editing
from .model import Layer, Net, Plan

GIVEN_TYPES = ("Input", "MemoryData")  # their caller fills their tops
# Costly, and known to give the same answer each time and to leave their weights alone.
_STEADY = ("Convolution", "Deconvolution", "InnerProduct", "Pooling", "LRN", "ReLU", "Concat")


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
    losses = [n for n, layer in enumerate(net.layers) if plan.trains and _is_loss(layer)]
    trained = set(losses).union(*map(net.ancestors, losses))
    return {
        "layers": [
            _facts(layer, net) | {"matters": number in trained or not trained}
            for number, layer in enumerate(net.layers)
        ],
        "inputs": list(net.header.input),
        "fed": net.fed_blobs,
        "forces_backward": net.header.force_backward,
    }


def _is_loss(layer: Layer) -> bool:
    return any(layer.param.loss_weight) if layer.param.loss_weight else "Loss" in layer.type


def _facts(layer: Layer, net: Net) -> dict[str, Any]:
    param = layer.param
    pooling = param.pooling_param
    training = param.phase == 0 if param.HasField("phase") else net.phase == "TRAIN"
    draws = layer.type == "Dropout" or pooling.pool == pooling.STOCHASTIC
    return {
        "name": layer.name,
        "type": layer.type,
        "bottoms": list(param.bottom),
        "tops": list(param.top),
        "in_place": layer.in_place,
        "source": layer.is_source,
        "given": layer.type in GIVEN_TYPES,
        "frozen": [number for number, spec in enumerate(param.param) if not spec.lr_mult],
        "random": training and draws,
        "may_be_random": layer.type not in (*_STEADY, "Dropout"),
        "may_change_weights": layer.type not in _STEADY,
        "takes_maximum": layer.type == "Pooling" and pooling.pool == pooling.MAX,
    }
