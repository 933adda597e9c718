"""A generated net, and its form for Caffe."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ...layers import scaffolding
from ...layers.record import Array, LayerType, Operand, Setup, Shape
from ...targets.schema import Schema, is_repeated

# What the real inputs hold.
REGIMES = {
    "ordinary": lambda even: 2 * even,
    "large": lambda even: 60 * even,
    "tiny": lambda even: 1e-3 * even,
    "zeros": lambda even: 2 * even * (np.abs(even * 1000) % 1 > 0.5),
    "tied": lambda even: np.round(2 * even),
    "all-zero": lambda even: 0 * even,
    "constant": lambda even: 0 * even + np.round(2 * even.flat[0], 1),
    "negative": lambda even: 30 * (even - 1),
    "huge": lambda even: 2000 * even,
    "far-from-zero": lambda even: 1000 + even,
    "zero-weight": lambda even: 2 * even,
}
WITH_TIES = ("zeros", "tied", "all-zero", "constant")
# How a second net gets the weights. In a prototxt, each layer type takes them in its own code.
RELOADS = ["", "caffemodel", "constructor", "share_with", "hdf5", "doubles", "old caffemodel"]
RELOADS += ["prototxt"] * 4
NO_TOP = "(automatic)"  # Caffe's name for that of a loss layer which names none
SINCE_1_0 = "InfogainLossParameter.axis"


class Unsupported(Exception):
    """The target's Caffe lacks a type or a field that the net has."""


@dataclass(frozen=True)
class DrawnLayer:
    name: str
    definition: LayerType
    setup: Setup
    bottoms: tuple[str, ...]
    tops: tuple[str, ...]
    weights: tuple[str, ...]  # two layers that name the same one share it
    specs: tuple[dict[str, float], ...] = ()  # the lr_mult and decay_mult of each

    @property
    def graded_tops(self) -> tuple[str, ...]:
        return self.tops[: self.setup.graded_tops]


@dataclass
class DrawnNet:
    phase: str = "TRAIN"
    regime: str = "ordinary"
    seed: int = 0
    inputs: dict[str, Operand] = field(default_factory=dict)
    weights: dict[str, Operand] = field(default_factory=dict)
    layers: list[DrawnLayer] = field(default_factory=list)
    shapes: dict[str, Shape] = field(default_factory=dict)  # of every blob
    differentiated: list[str] = field(default_factory=list)  # inputs
    outputs: list[str] = field(default_factory=list)  # the blobs that are compared
    objective: dict[str, float | None] = field(default_factory=dict)  # a loss weight, or shares
    accumulates: bool = False  # the weights' gradients do not start at zero
    reloads: str = ""  # one of RELOADS. Under a solver, it is resumed from a snapshot
    form: str = "input_shape"  # one of forms.FORMS
    # What makes Caffe compute the inputs' gradients: layers with weights below them, or a setting.
    asks: Literal["weights", "force_backward", "propagate_down"] = "weights"
    solver: dict[str, Any] | None = None
    before: "DrawnNet | None" = None  # the same layers, on which a pass is made first

    def values(self) -> dict[str, Array]:
        """Of its inputs, weights and shares, and the gradients' start. Each is a float32 too."""
        random = np.random.RandomState(self.seed)
        blobs = self.inputs | self.weights
        blobs |= {f"{n}_share": Operand(self.shapes[n], "positive") for n in self.shared_outputs}
        blobs |= {f"{n}_start": blob for n, blob in self.weights.items() if self.accumulates}
        made = {name: _values(random, blob, self.regime) for name, blob in blobs.items()}
        return {name: np.asarray(values, "f").astype(float) for name, values in made.items()}

    @property
    def shared_outputs(self) -> list[str]:
        """Those whose elements each count for a random share of the objective."""
        return [name for name, weight in self.objective.items() if weight is None]

    @property
    def fed(self) -> dict[str, str]:
        """For each input blob of its message, the name of its values."""
        below = self.differentiated if self.asks == "weights" else ()
        shares = self.shared_outputs if self.asks != "force_backward" else ()
        fed = {f"{name}_in" if name in below else name: name for name in self.inputs}
        return fed | {f"{name}_share": f"{name}_share" for name in shares}

    def message(self, schema: Schema, types: frozenset[str]) -> Any:
        """Raises Unsupported."""
        is_recent = any(len(shape) > 4 for shape in self.shapes.values())
        is_recent |= not all(blob.shape for blob in self.inputs.values())
        is_recent |= self.asks == "propagate_down" or any(x.setup.recent for x in self.layers)
        is_recent |= any(spec.get("lr_mult", 0) < 0 for x in self.layers for spec in x.specs)
        # Until mid-2015 each sharer kept its own gradient, and the update added them.
        is_shared = sum(len(layer.weights) for layer in self.layers) > len(self.weights)
        if (is_recent or (is_shared and not self.solver)) and not schema.has_field(SINCE_1_0):
            raise Unsupported("what came with Caffe 1.0")
        for needed in filter(None, (layer.setup.needs for layer in self.layers)):
            if not schema.has_field(needed):
                raise Unsupported(needed)
        net = schema.message("NetParameter")(force_backward=self.asks == "force_backward" or None)
        for blob, name in self.fed.items():
            net.input.append(blob)
            net.input_shape.add(dim=self.shapes[name.removesuffix("_share")])
        try:
            for fields in self._layers(schema, types):
                if fields["type"] not in types:
                    raise Unsupported(fields["type"])
                net.layer.add(**fields)
        except (KeyError, TypeError, ValueError) as error:
            raise Unsupported(str(error)) from None
        return net

    def _layers(self, schema: Schema, types: frozenset[str]) -> Iterator[dict[str, Any]]:
        for name in self.differentiated if self.asks == "weights" else ():
            below = scaffolding.learning_identity(f"{name}_in", name, any_axes=True)
            if below["type"] not in types and 2 <= len(self.shapes[name]) <= 4:
                below = scaffolding.learning_identity(f"{name}_in", name)
            yield below | {"name": f"below_{name}"}
        named = [name for layer in self.layers for name in layer.weights]
        for number, layer in enumerate(self.layers):
            fields: dict[str, Any] = {"name": layer.name, "type": layer.definition.type}
            tops = [top for top in layer.tops if top != NO_TOP]
            fields |= {"bottom": layer.bottoms, "top": tops, **_settings(layer, schema)}
            if self.asks == "propagate_down":
                fields["propagate_down"] = [name in self.differentiated for name in layer.bottoms]
            pairs = zip(layer.weights, layer.specs or [{}] * len(layer.weights), strict=True)
            specs = [spec | ({"name": n} if named.count(n) > 1 else {}) for n, spec in pairs]
            fields["param"] = specs if any(specs) else []
            is_last = not any({*later.tops} & {*layer.tops} for later in self.layers[number + 1 :])
            if is_last and any(self.objective.get(top) is not None for top in layer.tops):
                fields["loss_weight"] = [self.objective.get(top) or 0 for top in layer.tops]
            yield fields
        for name in self.shared_outputs if self.asks != "force_backward" else ():
            weighed = scaffolding.product([name, f"{name}_share"], f"{name}_weighed")
            yield weighed | {"name": f"weigh_{name}", "loss_weight": [1]}


def _settings(layer: DrawnLayer, schema: Schema) -> dict[str, dict[str, Any]]:
    """Each setting goes to whichever of the type's messages has it."""
    definition, known = layer.definition, schema.message("LayerParameter").DESCRIPTOR.fields_by_name
    if definition.redefined_by and schema.has_field(definition.redefined_by):
        raise Unsupported(f"BVLC's {definition.type}")
    messages: dict[str, dict[str, Any]] = {}
    for name, value in layer.setup.settings.items():
        owners = {p: known[p].message_type.fields_by_name for p in definition.params if p in known}
        param = next((param for param, fields in owners.items() if name in fields), None)
        if param is None:
            raise Unsupported(name)
        is_list = is_repeated(owners[param][name])
        messages.setdefault(param, {})[name] = np.ravel(value).tolist() if is_list else value
    return messages


def _values(random: Any, blob: Operand, regime: str) -> Array:
    even = random.uniform(-1, 1, blob.shape)
    if blob.only is not None:
        return 0 * even + blob.only
    if blob.kind == "real":
        return REGIMES[regime](even)
    if blob.is_discrete:
        labels = np.floor((even + 1) / 2 * blob.classes)
        labels[:1] *= blob.kind == "label"  # every sequence starts afresh
        return labels
    kinds = {"positive": 1 + even / 2, "probability": 0.5 + 0.45 * even}
    kinds["weight"] = 0.7 * even * (regime != "zero-weight")
    return kinds[blob.kind]
