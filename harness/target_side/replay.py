"""Runs generated nets, many in one process, and writes down their numbers.

A plan is described in parity/generated/batches.py. Arrays travel as base64 of float32.
"""

import base64
import json
import sys

import caffe
import numpy as np

MYPY = False
if MYPY:
    from typing import Any


def pack(values):
    # type: (Any) -> list[Any]
    values = np.asarray(values, "<f4")
    return [values.shape, base64.b64encode(values.tobytes()).decode()]


def unpack(packed):
    # type: (list[Any]) -> Any
    return np.frombuffer(base64.b64decode(packed[1]), "<f4").reshape(packed[0])


def _write(name, text):
    # type: (str, str) -> str
    with open(name, "w") as out:
        out.write(text)
    return name


def _weights(net, plan):
    # type: (Any, dict[str, Any]) -> dict[str, Any]
    params = net.params
    for layer, count in plan["counts"].items():
        if count and len(params[layer]) != count:
            raise ValueError("%s has %d blobs, expected %d" % (layer, len(params[layer]), count))
    return {name: params[layer][place] for name, (layer, place) in plan["weight_places"].items()}


def _fill(blobs, arrays, reshape=False):
    # type: (Any, dict[str, Any], bool) -> None
    for name, packed in arrays.items():
        blob, values = blobs[name], unpack(packed)
        if reshape:
            blob.reshape(*values.shape)
        if blob.data.shape != values.shape and (blob.count, values.size) != (1, 1):
            raise ValueError(
                "%s has the shape %s, expected %s" % (name, blob.data.shape, packed[0])
            )
        blob.data[...] = values


def _pass(net, plan, inputs):
    # type: (Any, dict[str, Any], dict[str, Any]) -> dict[str, Any]
    blobs, weights = net.blobs, _weights(net, plan)
    _fill(blobs, inputs, reshape=True)
    for name in plan["stale"]:  # the pass must replace it
        blobs[name].diff[...] = 7
    for name, blob in weights.items():
        blob.diff[...] = unpack(plan["starts"][name]) if plan["starts"] else 0
    net._forward(0, len(net.layers) - 1)
    numbers = {"output " + name: pack(blobs[name].data) for name in plan["outputs"]}
    for name, pull in plan["pulls"].items():  # a blob that has grown has lost its loss weight
        blobs[name].diff.flat = unpack(pull)  # of any size, for the pass before
    net._backward(len(net.layers) - 1, 0)
    for name in plan["gradients"]:
        numbers["gradient " + name] = pack((weights.get(name) or blobs[name]).diff)
    numbers.update(("weights " + name, pack(blob.data)) for name, blob in weights.items())
    numbers.update(("input " + name, pack(blobs[name].data)) for name in plan["left_alone"])
    return numbers


def _reloaded(first, plan, phase):
    # type: (Any, dict[str, Any], Any) -> Any
    """A second net, which has the first one's weights."""
    way, file = plan["reloads"], "net.weights"
    if way == "prototxt":
        return caffe.Net(_write("held.prototxt", plan["held"]), phase)
    if plan["held"]:
        with open(file, "wb") as out:
            out.write(base64.b64decode(plan["held"]))
    elif way != "share_with":
        (first.save_hdf5 if way == "hdf5" else first.save)(file)
    if way == "constructor":
        return caffe.Net("net.prototxt", phase, weights=file)
    net = caffe.Net("net.prototxt", phase)
    net.share_with(first) if way == "share_with" else net.copy_from(file)
    return net


def run_net(plan):
    # type: (dict[str, Any]) -> dict[str, Any]
    phase = getattr(caffe, plan["phase"])
    net = caffe.Net(_write("net.prototxt", plan["net"]), phase)
    for inputs in filter(None, [plan["before"], plan["inputs"]]):
        _fill(_weights(net, plan), plan["weights"])
        numbers = _pass(net, plan, inputs)
    if plan["reloads"]:
        _fill(_weights(net, plan), plan["weights"])
        again = _pass(_reloaded(net, plan, phase), plan, plan["inputs"])
        numbers.update(("reloaded " + name, values) for name, values in again.items())
    return numbers


def run_solver(plan):
    # type: (dict[str, Any]) -> dict[str, Any]
    _write("net.prototxt", plan["net"])
    file, numbers = _write("solver.prototxt", plan["solver"]), {}
    for prefix, state in [("", None)] + [("reloaded ", plan["state"])] * bool(plan["state"]):
        solver = caffe.get_solver(file)
        _fill(solver.net.blobs, plan["inputs"])
        if state:
            solver.restore(str(state))
        else:
            _fill(_weights(solver.net, plan), plan["weights"])
        solver.step(plan["steps"] - solver.iter)
        for name, blob in _weights(solver.net, plan).items():
            numbers[prefix + "update " + name] = pack(blob.data - unpack(plan["weights"][name]))
    return numbers


def run(plan):
    # type: (dict[str, Any]) -> dict[str, Any]
    return (run_solver if plan["solver"] else run_net)(plan)


def run_all():
    # type: () -> None
    """A line for each plan that ends. The first without one is the one that Caffe died in."""
    with open("plans.jsonl") as plans, open("numbers.jsonl", "w") as out:
        for line in plans:
            out.write(json.dumps(run(json.loads(line))) + "\n")
            out.flush()


def reproduce():
    # type: () -> None
    """Runs plan.json, and exits with 1 if an element is further from expected.npz than allowed."""
    if MYPY:
        from .closeness import mismatch
    else:
        from closeness import mismatch

    with open("plan.json") as plan:
        seen = run(json.load(plan))
    right, wrong = np.load("expected.npz"), []
    for name, packed in sorted(seen.items()):
        key, values = name.replace("reloaded ", ""), unpack(packed)
        shaped = values.reshape(right[key].shape) if values.size == right[key].size else values
        if mismatch(shaped, right[key], atol=right["allowed " + key]):
            wrong.append("%s is\n%s\nexpected\n%s" % (name, values, right[key]))
    sys.exit("\n".join(wrong) or None)
