"""What a generated net should give, by the definitions, and whether what Caffe gave is that."""

from collections.abc import Iterator, Mapping
from typing import Any

import autograd
import autograd.numpy as anp
import numpy as np
from autograd.tracer import getval

from ...layers.draws import Invalid
from ...layers.record import Array, Forward
from ...target_side.closeness import compare
from .nets import DrawnLayer, DrawnNet
from .solvers import Descent

Numbers = dict[str, Array]

_ROUNDING = 2e-6  # for each layer, and times the size of the inputs if that is above 1
# Where that is too little, the definition is run in float32, on inputs moved by this share. How far
# that moves each element allows for cancellation and kinks, in the elements that have them alone.
_JITTER = 1e-6
_JITTER_MARGIN = 10
_LARGEST = 1e15  # its square must still be a float32


def apply(
    layer: DrawnLayer, blobs: Mapping[str, Array], phase: str, rule: Forward | None = None
) -> Any:
    definition, setup = layer.definition, layer.setup
    phased = {"training": phase == "TRAIN"} if definition.phased else {}
    operands = (blobs[name] for name in (*layer.bottoms, *layer.weights))
    with np.errstate(all="ignore"):
        tops = (rule or definition.forward)(*operands, **setup.settings, **setup.context, **phased)
    return tops if isinstance(tops, list) else [tops]


def _pass(net: DrawnNet, values: Numbers, wanted: list[str]) -> Numbers:
    """The outputs, the statistics, and the gradients of the wanted inputs and weights."""
    numbers: Numbers = {}
    precision = min((each.dtype for each in values.values()), key=lambda dtype: dtype.itemsize)

    def objective(*traced: Array) -> Array:
        blobs = values | dict(zip(wanted, traced, strict=True))
        for layer in net.layers:
            plain = {name: getval(blobs[name]) for name in (*layer.bottoms, *layer.weights)}
            if rule := layer.definition.statistics:
                moved = zip(layer.weights, apply(layer, plain, net.phase, rule), strict=True)
                numbers.update({f"weights {name}": each for name, each in moved})
            tops = apply(layer, blobs if layer.graded_tops else plain, net.phase)
            blobs.update(zip(layer.tops, (top.astype(precision) for top in tops), strict=True))
        numbers.update({f"output {name}": getval(blobs[name]) for name in net.outputs})
        shares = {n: values.get(f"{n}_share", weight) for n, weight in net.objective.items()}
        total = sum(anp.sum(share * blobs[name]) for name, share in shares.items())
        return total + sum(0 * anp.sum(each) for each in traced)  # some may lead to no output

    with np.errstate(all="ignore"):
        if not wanted:
            objective()
            return numbers
        gradient_of = autograd.grad(objective, tuple(range(len(wanted))))
        gradients = gradient_of(*(values[name] for name in wanted))
    return numbers | {f"gradient {name}": g for name, g in zip(wanted, gradients, strict=True)}


def _trained(net: DrawnNet, values: Numbers) -> Numbers:
    assert net.solver
    specs = {n: spec for x in net.layers for n, spec in zip(x.weights, x.specs, strict=True)}
    shares = {name: (s.get("lr_mult", 1), s.get("decay_mult", 1)) for name, s in specs.items()}
    descent = Descent(net.solver, {name: each for name, each in shares.items() if each[0]})
    now = dict(values)
    for step in range(net.solver["max_iter"]):
        numbers = _pass(net, now, list(net.weights))
        gradients = {name: numbers[f"gradient {name}"] for name in net.weights}
        for name, move in descent.moves(now, gradients, step).items():
            now[name] = now[name] - move
    return {f"update {name}": now[name] - values[name] for name in net.weights}


def expected(net: DrawnNet, values: Numbers) -> Numbers:
    """Raises Invalid where the answer is not a number that float32 can work with."""
    if net.solver:
        numbers = _trained(net, values)
    else:
        learning = [name for name, blob in net.weights.items() if blob.graded and net.objective]
        numbers = _pass(net, values, net.differentiated + learning)
        for name in learning if net.accumulates else ():
            numbers[f"gradient {name}"] = numbers[f"gradient {name}"] + values[f"{name}_start"]
    # A pass leaves its inputs alone, and its weights too unless they are statistics.
    unchanged = {f"input {name}": values[name] for name in net.inputs}
    unchanged |= {f"weights {name}": values[name] for name in net.weights}
    return unchanged | {name: np.asarray(each, float) for name, each in _usable(numbers).items()}


def forward(net: DrawnNet, values: Numbers) -> Numbers:
    """The outputs alone. Raises Invalid, as `expected` does."""
    return _usable(_pass(net, values, []))


def _usable(numbers: Numbers) -> Numbers:
    if not all((np.abs(each) < _LARGEST).all() for each in numbers.values()):
        raise Invalid
    return numbers


def allowed(net: DrawnNet, values: Numbers, right: Numbers, thorough: bool) -> Numbers:
    """How far rounding may take each element from the right one, beside a share of its size."""
    sizes = (2 * np.median(np.abs(values[name])) for name in net.inputs)
    floor = _ROUNDING * max(1, *sizes) * len(net.layers)
    spread: dict[str, Any] = dict.fromkeys(right, 0.0)
    for moved, moves_zeros in _jittered(net, values) if thorough else ():
        try:
            nearby = expected(net, moved)
        except Invalid:
            nearby = dict.fromkeys(right, np.inf)  # at the edge of where the definition holds
        for name in right:
            # At zero, an output is defined, and the gradient of a kink is a matter of choice.
            if not (moves_zeros and name.startswith("output")):
                spread[name] = np.maximum(spread[name], np.abs(nearby[name] - right[name]))
    return {name: floor + _JITTER_MARGIN * spread[name] for name in right}


def _jittered(net: DrawnNet, values: Numbers) -> Iterator[tuple[Numbers, bool]]:
    random = np.random.RandomState(0)
    real = [name for name, blob in (net.inputs | net.weights).items() if not blob.is_discrete]
    for moves_zeros in (False, False, False, False, True, True):
        sizes = {name: np.abs(values[name]) + moves_zeros * (values[name] == 0) for name in real}
        moves = {n: _JITTER * size * random.uniform(-1, 1, size.shape) for n, size in sizes.items()}
        for sign in (1, -1):
            moved = values | {name: values[name] + sign * moves[name] for name in real}
            yield {name: np.asarray(each, "f") for name, each in moved.items()}, moves_zeros


def mismatch(net: DrawnNet, values: Numbers, right: Numbers, seen: Numbers) -> str | None:
    """The worst element of the first array that is wrong. `seen` may have a reloaded net's too.

    Raises Invalid where the numbers differ, and rounding alone could have made them anything.
    """
    for name, numbers in seen.items():
        wanted = right[name.removeprefix("reloaded ")]
        if _without_last_ones(numbers.shape) != _without_last_ones(wanted.shape):
            return f"{name} has the shape {list(numbers.shape)}, expected {list(wanted.shape)}"
    if not _worst(right, seen, allowed(net, values, right, thorough=False)):
        return None
    gaps = allowed(net, values, right, thorough=True)
    wrong = _worst(right, seen, gaps)
    if not (wrong or all(np.isfinite(gap).all() for gap in gaps.values())):
        raise Invalid
    return wrong


def _without_last_ones(shape: tuple[int, ...]) -> tuple[int, ...]:
    """An older Caffe pads some shapes to four axes."""
    return _without_last_ones(shape[:-1]) if shape[-1:] == (1,) else shape


def _worst(right: Numbers, seen: Numbers, gaps: Numbers) -> str | None:
    for name, numbers in seen.items():
        key = name.removeprefix("reloaded ")
        found = compare(numbers.reshape(right[key].shape), right[key], atol=gaps[key])
        if found["excess"] > 1:
            return (
                "{name}{at} is {seen:.7g}, expected {wanted:.7g} "
                "({count} of {size} elements are wrong)"
            ).format(name=name, **found)
    return None
