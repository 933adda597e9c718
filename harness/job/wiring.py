"""What the tasks in target_side/job/tracing are told about a net."""

from dataclasses import replace
from typing import Any

from . import editing
from .model import Layer, Net, Plan


def traced(plan: Plan) -> Plan:
    """Its first net alone, with nothing that tests, displays or writes."""
    net = plan.nets[0]
    net = replace(net, layers=tuple(layer for layer in net.layers if layer.role != "output"))
    quiet = editing.with_solver(plan, display=None, snapshot=None, debug_info=None)
    return editing.training_only(quiet, net)


def given_blobs(net: Net) -> list[str]:
    """Those that no data layer fills."""
    tops = (top for layer in net.layers if layer.record.is_given for top in layer.param.top)
    return [*net.header.input, *tops]


def wiring(plan: Plan) -> dict[str, Any]:
    net = plan.nets[0]
    last_reader = {name: n for n, layer in enumerate(net.layers) for name in layer.param.bottom}
    layers = [_facts(layer, net) for layer in net.layers]
    for number, facts in enumerate(layers):
        tops = enumerate(facts["tops"])
        facts["outputs"] = [index for index, top in tops if last_reader.get(top, 0) <= number]
    return {
        "layers": layers,
        "inputs": list(net.header.input),
        "fed": net.fed_blobs,
        "forces_backward": net.header.force_backward,
    }


def _clamp(layer: Layer) -> dict[str, Any] | None:
    """The least probability that a loss takes, and the axis of its softmax if it has one."""
    if not (least := layer.record.least_probability):
        return None
    axis = getattr(layer.settings, "axis", None)
    ignored = None if axis is None else layer.record.ignored_label(layer.param)
    return {"least": least, "axis": axis, "ignored": ignored}


def _facts(layer: Layer, net: Net) -> dict[str, Any]:
    param, record = layer.param, layer.record
    training = param.phase == 0 if param.HasField("phase") else net.phase == "TRAIN"
    return {
        "name": layer.name,
        "bottoms": list(param.bottom),
        "tops": list(param.top),
        "clamp": _clamp(layer),
        "in_place": layer.in_place,
        "source": layer.is_source,
        "given": record.is_given,
        "is_python": record.role == "python",
        "has_statistics": bool(record.statistics),
        "frozen": [index for index, spec in enumerate(param.param) if not spec.lr_mult],
        "random": training and record.random(layer.settings),
        "drops": training and record.drops,
        "linear": record.linear and not layer.in_place,
        "cancels": not (record.linear or record.role == "python"),
        "may_be_random": not (record.steady or record.drops),
        "may_change_weights": not record.steady,
        "takes_maximum": record.takes_maximum(layer.settings),
    }
