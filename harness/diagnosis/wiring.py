"""The net as its set-up lines tell it: each layer's type, inputs and outputs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from .condensing import GAP
from .pasting import Line

_EVENT = re.compile(
    r"Creating [Ll]ayer (?P<created>.+)"
    r"|Setting up (?P<split>.+_split)$"
    r"|Top shape: (?P<shape>(?:-?\d{1,10} )*)\(-?\d+\)"
    r"|with loss weight (?P<weight>-?\d[\d.]*(?:e[-+]\d+)?)"
    r"|(?P<new_net>Initializing net from parameters)"
    r"|(?P<past>Network initialization done|Memory required for data|Iteration \d)"
)
_ECHOED = re.compile(r'(name|type|source): "?([^"]+)"?$')


@dataclass
class Blob:
    name: str
    maker: "Layer | None" = None
    shape: tuple[int, ...] | None = None
    line: Line | None = None  # that gave the shape

    def __str__(self) -> str:
        return f"{self.name} ({'x'.join(map(str, self.shape))})" if self.shape else self.name


@dataclass(eq=False)
class Layer:
    name: str
    line: Line
    type: str | None = None
    source: str | None = None  # of a data layer
    bottoms: list[Blob] = field(default_factory=list, repr=False)
    tops: list[Blob] = field(default_factory=list, repr=False)
    loss_weight: float = 0.0


class Wiring:
    """Follows a run's lines, so that each failure sees the net as it stood then."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines, self._read_so_far = lines, 0
        self.layers: dict[str, Layer] = {}  # of every net; a later net's replace an earlier one's
        self.being_set_up: Layer | None = None
        self._echoes: dict[str, dict[str, str]] = {}  # some fields of each layer, by its name
        self._blobs: dict[str, Blob] = {}
        self._in_inner_net = False
        self._depth, self._echo = 0, dict[str, str]()

    def read_to(self, end: int) -> "Wiring":
        """It only goes forward."""
        assert end >= self._read_so_far
        for line in self._lines[self._read_so_far : end]:
            self._read(line, line.text.strip())
        self._read_so_far = end
        return self

    def _read(self, line: Line, text: str) -> None:
        layer, event = self.being_set_up, _EVENT.match(text)
        if text == GAP:
            self.being_set_up, self._in_inner_net = None, False
        elif self._is_inner(text):
            return
        elif event and event["past"]:
            self.being_set_up = None
        elif not event:
            self._read_connection(text)
            self._read_echo(text)
        elif event["new_net"]:
            self.being_set_up, self._blobs = None, {}
        elif name := event["created"] or event["split"]:
            if not layer or layer.name != name:  # a layer is announced up to three times
                echo = self._echoes.get(name, {})
                layer = Layer(name, line, echo.get("type"), echo.get("source"))
                self.being_set_up = self.layers[name] = layer
        elif layer and event["weight"]:
            layer.loss_weight = float(event["weight"]) if event["weight"].count(".") < 2 else 1.0
        elif layer:
            self._read_shape(layer, tuple(map(int, event["shape"].split())), line)

    def _is_inner(self, text: str) -> bool:
        """A layer may make layers, or a whole net, of its own. They are not in the user's file."""
        layer = self.being_set_up
        if not (layer and layer.bottoms and layer.tops) or layer.tops[0].line:
            return False
        if self._in_inner_net or text.startswith("Initializing net from"):
            self._in_inner_net = not text.startswith("Network initialization done")
            return True
        return text.startswith("Creating layer ")  # the net's own also have a "Creating Layer"

    def _read_shape(self, layer: Layer, shape: tuple[int, ...], line: Line) -> None:
        if layer.name.endswith("_split") and not layer.bottoms:
            # The log starts inside a layer that Caffe inserted, whose tops it names by rule.
            self._add_top(layer, f"{layer.name}_{len(layer.tops)}")
        if top := next((top for top in layer.tops if not top.line), None):
            top.shape, top.line = shape, line

    def _add_top(self, layer: Layer, name: str) -> None:
        self._blobs[name] = Blob(name, layer)
        layer.tops.append(self._blobs[name])

    def _read_connection(self, text: str) -> None:
        layer = self.being_set_up
        if not layer or not text.startswith(layer.name):
            return
        arrow, _, name = text[len(layer.name) :].strip().partition(" ")
        name = name.removesuffix(" (in-place)")
        if arrow == "<-":
            layer.bottoms.append(self._blobs.get(name) or Blob(name))
        elif arrow == "->":
            self._add_top(layer, name)

    def _read_echo(self, text: str) -> None:
        """Caffe echoes the net one field a line. A filler has a type too, but lies deeper."""
        if text in ("layer {", "layers {"):
            self._depth = 1
        elif self._depth and text.endswith(" {"):
            self._depth += 1
        elif self._depth and text == "}":
            self._depth -= 1
        elif self._depth and (echoed := _ECHOED.match(text)):
            if self._depth == 1 and echoed[1] == "name":
                self._echo = self._echoes[echoed[2]] = {}
            elif self._depth == 1 or echoed[1] == "source":
                self._echo[echoed[1]] = echoed[2]
