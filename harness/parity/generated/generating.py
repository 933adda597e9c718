"""Draws nets: one layer alone, a small graph, or a graph under a solver."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from ...layers import every, scaffolding
from ...layers.record import EMBEDDED, Draw, Invalid, LayerType, Operand, Shape
from .forms import FORMS
from .nets import NO_TOP, REGIMES, RELOADS, WITH_TIES, DrawnLayer, DrawnNet
from .reference import apply
from .solvers import RULES, draw_solver

Resize = Callable[[Shape], Shape]
Family = Callable[[Draw, Resize], DrawnNet]

_MOST_ELEMENTS = 1500
_LONGEST_SIDE = {0: 1, 1: 9, 2: 6, 3: 5, 4: 6, 5: 4}  # by the number of axes
DEFINITIONS = {each.type: each for each in every() if each.is_defined}
_ORDERED = [DEFINITIONS[name] for name in dict.fromkeys([*scaffolding.ORDER.split(), *DEFINITIONS])]
_IN_PLACE = [each.type for each in _ORDERED if each.in_place and each.has_gradient]
_VIEWS = [each.type for each in _ORDERED if each.is_view]
_COMPOSING = [each.type for each in _ORDERED if each.composes and each.first == "real"]
_RESIZES: tuple[Resize, ...] = (
    lambda shape: shape,
    lambda shape: (max(shape[0] - 1, 1), *shape[1:]),
    lambda shape: (shape[0] + 1, *shape[1:]),
    lambda shape: (*shape[:2], *(max(side - 1, 1) for side in shape[2:])),
    lambda shape: (*shape[:2], *(side + 2 for side in shape[2:])),
)


def generate(family: Family, draw: Draw) -> DrawnNet:
    """Half the nets first have a pass on other values, and where they can, on another shape."""
    resize = draw.pick(*[None] * len(_RESIZES), *_RESIZES)
    net = family(draw, _RESIZES[0])
    if resize and not net.solver:
        try:
            before = family(Draw(replayed=draw.choices[1:]), resize)
        except Invalid:
            before = net
        alike = (before.weights, *_wiring(before)) == (net.weights, *_wiring(net))
        net.before = replace(before if alike else net, seed=net.seed + 1)
    return net


def _wiring(net: DrawnNet) -> tuple[object, ...]:
    layers = [replace(each, setup=replace(each.setup, inputs=())) for each in net.layers]
    return layers, net.fed, net.differentiated, net.objective


class _Builder:
    def __init__(self, draw: Draw) -> None:
        self.draw = draw
        self.net = DrawnNet(seed=draw.between(0, 9999), phase=draw.pick("TRAIN", "TRAIN", "TEST"))
        self.graded: list[str] = []  # the blobs that may take a gradient back, in order
        self.watching: Sequence[str] = ()  # the losses that have a weight of 0
        self.overwritable: str | None = None  # the newest blob, if a layer may be in place on it

    def add_input(self, blob: Operand) -> str:
        name = f"in{len(self.net.inputs)}"
        self.net.inputs[name], self.net.shapes[name] = blob, blob.shape
        return name

    def first_shape(self, axes: tuple[int, int], resize: Resize) -> Shape:
        count = self.draw.deal("axes", *range(axes[0], axes[1] + 1))
        long = self.draw.deal("long axes", *[count] * 6, 2, 0)  # the later ones have a side of 1
        sides = [
            self.draw.between(1, 3 if n == 0 < count - 1 else _LONGEST_SIDE[count])
            for n in range(min(count, long))
        ]
        return resize((*sides, *[1] * (count - len(sides)))) if count else ()

    def add(
        self, definition: LayerType, bottom: str, in_place: bool = False, unnamed: bool = False
    ) -> DrawnLayer:
        net, number = self.net, len(self.net.layers)
        if not definition.axes[0] <= len(net.shapes[bottom]) <= definition.axes[1]:
            raise Invalid
        setup = definition.setups(self.draw, net.shapes[bottom])
        bottoms = (bottom, *(self._operand(blob, bottom, in_place) for blob in setup.inputs))
        tops = [bottom] if in_place else [f"out{number}_{top}" for top in range(setup.tops)]
        if unnamed and definition.role == "loss" and len(tops) == 1:
            tops = [NO_TOP]
        weights = {f"w{number}_{place}": blob for place, blob in enumerate(setup.weights)}
        net.weights |= weights
        layer = DrawnLayer(
            f"layer{number}", definition, setup, bottoms, tuple(tops), tuple(weights)
        )
        return self._append(layer)

    def add_twin(self, original: DrawnLayer, bottom: str) -> DrawnLayer:
        """The same weights, on another blob or the same."""
        number = len(self.net.layers)
        tops = tuple(f"out{number}_{top}" for top in range(len(original.tops)))
        bottoms = (bottom, *original.bottoms[1:])
        return self._append(replace(original, name=f"layer{number}", bottoms=bottoms, tops=tops))

    def _operand(self, blob: Operand, first: str, in_place: bool) -> str:
        """A new input, or a blob that the net already has, which Caffe must then split."""
        fitting = [name for name in self.graded if self.net.shapes[name] == blob.shape]
        fitting = [name for name in fitting if not (in_place and name == first)]
        if fitting and blob.kind == "real" and blob.graded and self.draw.maybe():
            return self.draw.pick(*fitting)
        return self.add_input(blob)

    def _append(self, layer: DrawnLayer) -> DrawnLayer:
        net, definition = self.net, layer.definition
        blobs = net.inputs | net.weights
        # Any valid values give the tops' shapes.
        stand_ins = {
            n: _stand_in(blobs.get(n) or Operand(net.shapes[n]))
            for n in layer.bottoms + layer.weights
        }
        for name, top in zip(layer.tops, apply(layer, stand_ins, net.phase), strict=True):
            net.shapes[name] = np.shape(top)
            if np.size(top) > _MOST_ELEMENTS or np.ndim(top) > max(_LONGEST_SIDE):
                raise Invalid
        net.layers.append(layer)
        self.graded += [name for name in layer.graded_tops if name not in self.graded]
        views_newest = self.overwritable == layer.bottoms[0]
        is_safe = views_newest if definition.is_view else not definition.keeps_top
        self.overwritable = layer.graded_tops[0] if is_safe and layer.graded_tops else None
        return layer

    def finish(self) -> DrawnNet:
        """Every loose end is an output, and those that take a gradient back make the objective."""
        net, draw = self.net, self.draw
        for layer in net.layers:
            net.outputs = [name for name in net.outputs if name not in layer.bottoms]
            net.outputs += layer.tops
        for name in (name for name in net.outputs if name in self.graded):
            is_plain = not net.shapes[name] or net.layers[-1].definition.plain_sum
            weights = [0.0] if name in self.watching else [1.0, 0.5, -2.0]
            net.objective[name] = draw.pick(*weights) if is_plain else None
        net.form = net.form if self.watching else draw.deal("form", *FORMS, "layers")
        if not net.solver:
            self._ask_for_gradients()
        if net.solver or (net.weights and draw.maybe(4)):
            _set_multipliers(net, draw)
        if net.weights:
            net.reloads = "caffemodel" * draw.maybe(3) if net.solver else draw.deal("", *RELOADS)
        if net.reloads == "share_with" and any(x.definition.recurrent for x in net.layers):
            net.phase = "TEST"  # in the other, it meets a known fault that no condition can see
        return net

    def _ask_for_gradients(self) -> None:
        net, draw = self.net, self.draw
        graded = [name for name, blob in net.inputs.items() if blob.has_gradient]
        # The layer that would go below an input is newer than `layers`, and needs an axis.
        takes_weights = net.form != "layers" and all(net.shapes[name] for name in graded)
        is_forced = draw.maybe(4) or not (takes_weights and net.objective)
        if (
            is_forced
            and not self.watching
            and all(self._may_be_forced(layer) for layer in net.layers)
        ):
            net.asks, net.differentiated = "force_backward", graded
        elif net.objective and takes_weights:
            net.differentiated = [name for name in graded if not draw.maybe(3)]
            learns = len(net.layers) == 1 and any(blob.graded for blob in net.weights.values())
            net.asks = "propagate_down" if learns and draw.maybe(3) else "weights"
        net.accumulates = bool(net.objective and net.weights) and draw.maybe()

    def _may_be_forced(self, layer: DrawnLayer) -> bool:
        """Other layers abort when they are asked for a gradient that they do not have."""
        inputs = (self.net.inputs[name] for name in layer.bottoms if name in self.net.inputs)
        is_loss = layer.definition.role == "loss"
        fits = all(blob.has_gradient or (is_loss and blob.is_discrete) for blob in inputs)
        return fits and bool(layer.graded_tops or not layer.tops)


def _stand_in(blob: Operand) -> object:
    steps = np.arange(1.0, prod(blob.shape) + 1).reshape(blob.shape)
    if blob.only is not None:
        return 0 * steps + blob.only
    return 0 * steps + (blob.classes > 1) if blob.kind == "label" else steps / (steps.size + 1)


def alone(definition: LayerType) -> Family:
    def one_layer(draw: Draw, resize: Resize) -> DrawnNet:
        builder = _Builder(draw)
        regimes = [name for name in REGIMES if definition.ties or name not in WITH_TIES]
        builder.net.regime = draw.deal(
            "regime", "ordinary", "ordinary", *regimes, *definition.hard_values
        )
        shape = builder.first_shape(definition.axes, resize)
        shape = (definition.first_side, *shape[1:]) if definition.first_side else shape
        bottom = builder.add_input(Operand(shape, definition.first, EMBEDDED))
        if definition.role in ("loss", "metric") and draw.deal(
            "watches", False, False, False, True
        ):
            # It must leave alone the gradient that another layer gives its input.
            builder.add(DEFINITIONS[scaffolding.PLAIN], bottom)
            builder.watching = builder.add(definition, bottom).tops
            return builder.finish()
        builder.add(definition, bottom, definition.in_place and draw.maybe(3), draw.maybe(4))
        return builder.finish()

    return one_layer


def composed(draw: Draw, resize: Resize) -> DrawnNet:
    builder = _Builder(draw)
    _grow(builder, resize, _COMPOSING)
    return builder.finish()


def solved(kind: str) -> Family:
    def trained_net(draw: Draw, resize: Resize) -> DrawnNet:
        builder = _Builder(draw)
        builder.net.phase, builder.net.solver = "TRAIN", draw_solver(draw, kind)
        _grow(builder, resize, scaffolding.UNDER_A_SOLVER)
        if not builder.net.weights:
            raise Invalid
        return builder.finish()

    return trained_net


def _grow(builder: _Builder, resize: Resize, types: Sequence[str]) -> None:
    draw, net = builder.draw, builder.net
    shape = builder.first_shape(draw.pick((2, 2), (4, 4), (3, 4)), resize)
    builder.graded.append(builder.add_input(Operand(shape)))

    def any_blob() -> str:
        return draw.pick(*(name for name in reversed(builder.graded) if net.shapes[name]))

    def add_one_of(names: Sequence[str], bottom: str, in_place: bool = False) -> DrawnLayer:
        fitting = (DEFINITIONS[name] for name in names)
        axes = len(net.shapes[bottom])
        definition = draw.pick(*(each for each in fitting if each.axes[0] <= axes <= each.axes[1]))
        return builder.add(definition, bottom, in_place)

    for _ in range(draw.between(1, 4)):
        move = draw.pick("any", "weights", "twins", "view", "loss", "any")
        choices = {"any": types, "view": _VIEWS, "loss": scaffolding.LOSSES}
        layer = add_one_of(choices.get(move, scaffolding.WEIGHTED), bottom := any_blob())
        if move == "twins":
            alike = (name for name in builder.graded if net.shapes[name] == net.shapes[bottom])
            builder.add_twin(layer, draw.pick(*alike))
        if move == "loss" and len(net.shapes[bottom]) in (2, 3, 4) and draw.maybe():
            builder.add(DEFINITIONS[scaffolding.METRIC], bottom)
        while builder.overwritable and net.shapes[builder.overwritable] and draw.maybe(3):
            in_place = [name for name in _IN_PLACE if name in types]
            add_one_of(in_place, builder.overwritable, in_place=True)


def _set_multipliers(net: DrawnNet, draw: Draw) -> None:
    """Statistics may be given only a rate of 0, and a weight that has it gets no gradient."""
    options = dict(lr_mult=(2.0, 0.0, 0.5, 0.0, -1.0), decay_mult=(0.0, 2.0))
    frozen = {"lr_mult": 0.0}
    specs = {n: draw.some(**options) if blob.graded else frozen for n, blob in net.weights.items()}
    for name in (name for name, spec in specs.items() if spec.get("lr_mult") == 0):
        net.weights[name] = net.weights[name]._replace(graded=False)
    if net.asks == "propagate_down" and not any(blob.graded for blob in net.weights.values()):
        net.asks = "weights"
    net.layers = [replace(x, specs=tuple(specs[name] for name in x.weights)) for x in net.layers]


FAMILIES: dict[str, tuple[Family, int]] = {  # each with its share of the configurations
    **{name: (alone(definition), 1) for name, definition in DEFINITIONS.items()},
    **{f"nets-{number}": (composed, 2) for number in range(1, 5)},
    **{f"solver-{kind}": (solved(kind), 1) for kind in RULES},
}
