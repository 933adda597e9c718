"""The nets as their set-up lines tell them: each layer's type, inputs and outputs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from .lines import GAP, Line

Shape = tuple[int, ...]

NET_STARTS = "Initializing net from parameters"
_NET_DONE = "Network initialization done"
# The factory writes "layer" before it makes one, and the net "Layer" before setting it up. The
# first two spellings, and the shape with a layer's name, are NVCaffe's from 0.16 on.
_EVENT = re.compile(
    r"Creating layer '(?P<typed>.*)' of type '(?P<type>.*)'$"
    r"|Created Layer (?P<made>.+) \(\d+\)$"
    r"|Creating [Ll]ayer (?P<created>.+)"
    r"|Setting up (?P<split>.+_split)$"
    r"|(?:Top shape:|\w+ Top shape for layer \d+ '.*') (?P<shape>(?:-?\d{1,10} )*)\(-?\d+\)"
    r"|with loss weight (?P<weight>-?\d[\d.]*(?:e[-+]\d+)?)"
    r"|Creating test net \(#(?P<test>\d{1,9})\)"
    rf"|(?P<new_net>{NET_STARTS})"
    r"|(?P<sized>Memory required for data)"
    rf"|(?P<past>{_NET_DONE}|Iteration \d)"
)
_SHARING = re.compile("owner_blob|Shared param|Too many params")
_ECHOED = re.compile(r'(name|type|source): "?([^"]+)"?$')


@dataclass
class Blob:
    name: str
    maker: "LoggedLayer | None" = None
    shape: Shape | None = None
    line: Line | None = None  # that gave the shape

    @property
    def is_empty(self) -> bool:
        """It has a size of 0, or was never given a shape. A scalar has no axes, but one value."""
        return bool(self.line and self.line.text.endswith("(0)")) or 0 in (self.shape or ())


@dataclass(eq=False)
class LoggedLayer:
    name: str
    line: Line  # that announced it
    span: range  # the indexes of the lines that were printed while it was being set up
    type: str | None = None
    source: str | None = None  # of a data layer
    bottoms: list[Blob] = field(default_factory=list, repr=False)
    tops: list[Blob] = field(default_factory=list, repr=False)
    shapes: list[Shape] = field(default_factory=list)  # of its tops, with any that have no name
    loss_weight: float = 0.0


@dataclass(eq=False)
class LoggedNet:
    """Never one that a layer made for itself, which is not in the user's file."""

    test_number: int | None = None  # among a solver's test nets
    layers: list[LoggedLayer] = field(default_factory=list)  # with the splits that Caffe inserts
    echo: list[str] = field(default_factory=list)  # its prototxt, as Caffe printed it


def nets_in(lines: Sequence[Line]) -> list[LoggedNet]:
    reader = _Reader(len(lines))
    for at, line in enumerate(lines):
        reader.read(at, line)
    return reader.nets


class _Reader:
    def __init__(self, length: int) -> None:
        self.nets: list[LoggedNet] = []
        self._length = length
        self._layer: LoggedLayer | None = None  # being set up
        self._sized: LoggedLayer | None = None  # set up, but for the sharing of its weights
        self._blobs: dict[str, Blob] = {}
        self._in_echo = self._in_inner_net = False
        self._echoes: dict[str, dict[str, str]] = {}  # some fields of each layer, by its name
        self._depth, self._echo = 0, dict[str, str]()

    def read(self, at: int, line: Line) -> None:
        text, layer = line.text.strip(), self._layer
        event = _EVENT.match(text)
        self._in_echo = self._in_echo and not (event or line.place)
        if text == GAP:
            self._end_layer(at)
            self._in_inner_net = False
        elif layer and self._is_inner(layer, text):
            return
        elif event:
            self._read_event(event, at, line)
        elif self._sized and line.level == "F" and _SHARING.search(text):
            self._layer = self._sized
            self._layer.span = range(self._layer.span.start, self._length + 1)
        else:
            if layer and text.startswith(layer.name):
                self._read_connection(layer, text)
            if not line.level:
                self._read_echo(text)

    def _read_event(self, event: re.Match[str], at: int, line: Line) -> None:
        layer = self._layer
        if name := event["created"] or event["typed"] or event["made"] or event["split"]:
            if not layer or layer.name != name:  # a layer is announced up to three times
                self._begin_layer(name, event["type"], at, line)
        elif event["weight"] or event["shape"] is not None:
            if layer and event["weight"]:
                weight = event["weight"]
                layer.loss_weight = float(weight) if weight.count(".") < 2 else 1.0
            elif layer:
                self._read_shape(layer, tuple(map(int, event["shape"].split())), line)
        else:
            self._end_layer(at)
            self._sized = layer if event["sized"] else None
            if event["test"]:
                self.nets.append(LoggedNet(int(event["test"])))
            elif event["new_net"]:
                if not self.nets or self.nets[-1].layers or self.nets[-1].echo:
                    self.nets.append(LoggedNet())
                self._in_echo, self._blobs = True, {}

    def _is_inner(self, layer: LoggedLayer, text: str) -> bool:
        """A layer may make layers, or a whole net, of its own."""
        if not layer.bottoms or layer.shapes:
            return False
        if self._in_inner_net or text.startswith(NET_STARTS):
            self._in_inner_net = not text.startswith(_NET_DONE)
            return True
        return text.startswith("Creating layer ")  # the net's own also have a "Creating Layer"

    def _begin_layer(self, name: str, kind: str | None, at: int, line: Line) -> None:
        self._end_layer(at)
        echo = self._echoes.get(name, {})
        span = range(at, self._length + 1)
        self._layer = LoggedLayer(name, line, span, kind or echo.get("type"), echo.get("source"))
        self.nets = self.nets or [LoggedNet()]
        self.nets[-1].layers.append(self._layer)

    def _end_layer(self, at: int) -> None:
        if self._layer:
            self._layer.span = range(self._layer.span.start, at)
        self._layer = self._sized = None

    def _read_shape(self, layer: LoggedLayer, shape: Shape, line: Line) -> None:
        layer.shapes.append(shape)
        if layer.name.endswith("_split") and not layer.bottoms:
            # The log starts inside a layer that Caffe inserted, whose tops it names by rule.
            self._add_top(layer, f"{layer.name}_{len(layer.tops)}")
        if top := next((top for top in layer.tops if not top.line), None):
            top.shape, top.line = shape, line

    def _add_top(self, layer: LoggedLayer, name: str) -> None:
        self._blobs[name] = Blob(name, layer)
        layer.tops.append(self._blobs[name])

    def _read_connection(self, layer: LoggedLayer, text: str) -> None:
        arrow, _, name = text[len(layer.name) :].strip().partition(" ")
        name = name.removesuffix(" (in-place)")
        if arrow == "<-":
            layer.bottoms.append(self._blobs.get(name) or Blob(name))
        elif arrow == "->":
            self._add_top(layer, name)

    def _read_echo(self, text: str) -> None:
        """Caffe echoes the net one field a line. A filler has a type too, but lies deeper."""
        if self._in_echo:
            self.nets[-1].echo.append(text)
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
