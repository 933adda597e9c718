"""What the log itself says about where a run failed, whether or not the fault is known."""

import re
from dataclasses import dataclass, field, replace
from itertools import takewhile

from ..catalogue.fault import Fault
from .ending import Failure, lead_up
from .pasting import Line
from .runs import RunLog, quote
from .wiring import Layer, Wiring

_NAMED_LAYER = re.compile(r"\b(?:layer '|for layer (?=\S+$))([^']+)")
# The first that matches a message, or the complaint before it, names the culprit.
_NAMED_THING = [
    re.compile(pattern)
    for pattern in (
        r'no field named "(\w+)"',
        r"No module named '?([^'\s]+)",
        r"object has no attribute '(\w+)'",
        r"(?:(?<!HDF5 )[Ff]ile(?: not found| or directory)?:|find file|Could not load) '?([^'\s]+)",
        r"(\S+\.so[.\d]*): ",
    )
]
_COMPARISON = re.compile(r"Check failed: (.+?) (==|!=|<=|>=|<|>) (.+?) \((\S+) vs\. (\S+?)\)")
_LAYER_CODE = re.compile(r"\b(?:cudnn)?(\w+?)Layer\b", re.IGNORECASE)
_SCRIPT_FRAME = re.compile(r' *File "(.+)", line (\d+)')
_LIBRARY = re.compile(r"-packages/|/python/caffe/")
_TRACEBACK_LINES = 60


@dataclass
class Scene:
    culprit: str | None = None
    facts: list[str] = field(default_factory=list)  # sentences
    evidence: list[str] = field(default_factory=list)


def scene_of(run: RunLog, wiring: Wiring, failure: Failure | None, fault: Fault | None) -> Scene:
    """For a failure, or for the signal that ended the run. `wiring` is the net's at that point."""
    complaints = lead_up(run.lines, failure.at) if failure else []
    messages = [*(line.text for line in complaints), failure.message if failure else ""]
    named_layer = _NAMED_LAYER.search(messages[-1])
    layer = wiring.layers.get(named_layer[1]) if named_layer else _failing(run, wiring, failure)

    scene = _layer_scene(_first_emptied(layer)) if layer else Scene()
    if layer and layer.source and layer is wiring.being_set_up:  # later, either phase's may fail
        scene.facts.append(f"It reads {layer.source}.")
    if not layer:
        own = [frame for frame in run.frames if frame.startswith("caffe::")]
        where = [frame for frame in own if _LAYER_CODE.search(frame)] or own
        scene.facts += [f"It was in {frame}." for frame in where[:1]]
    things = (found[1] for p in _NAMED_THING for text in messages if (found := p.search(text)))
    scene.culprit = (
        (named_layer[1] if named_layer else next(things, None))
        or scene.culprit
        or (_script_line(run, failure) if failure else None)
    )
    scene.evidence += [line.quoted for line in complaints]
    return with_declared_culprit(scene, run, wiring, fault, messages[-1]) if fault else scene


def with_declared_culprit(
    scene: Scene, run: RunLog, wiring: Wiring, fault: Fault, message: str = ""
) -> Scene:
    """A declared pattern is tried on the error's own message, then on the whole log."""
    if not isinstance(fault.culprit, re.Pattern):
        return replace(scene, culprit=fault.culprit or scene.culprit)
    in_message = fault.culprit.search(message)
    found = in_message or run.search(fault.culprit)
    if not found:
        return scene
    name = found.groupdict().get("culprit") or next(filter(None, found.groups()), found[0])
    if name == scene.culprit:
        return scene
    if name in wiring.layers:
        return _layer_scene(wiring.layers[name])
    return Scene(name, scene.facts, scene.evidence + ([] if in_message else [quote(found)]))


def comparison(failure: Failure) -> str | None:
    """A failed CHECK_EQ and its kin, in words."""
    found = _COMPARISON.search(failure.message)
    if not found:
        return None
    left, operator, right, *values = found.groups()
    sides = [f"{a} was {b}" for a, b in zip((left, right), values, strict=True) if a != b]
    return f"Caffe requires {left} {operator} {right}, but {' and '.join(sides) or 'it is not'}."


def _failing(run: RunLog, wiring: Wiring, failure: Failure | None) -> Layer | None:
    """The layer being set up. After set-up the log names none, but a type may have only one."""
    layer, line = wiring.being_set_up, failure.line if failure else Line("")
    # A data layer's thread reads ahead, and may fail while a later layer is being set up.
    prefetching = any("InternalThread" in frame for frame in run.frames) or (
        layer and line.thread and layer.line.thread not in ("", line.thread)
    )
    if layer and not prefetching:
        return layer
    texts = [*run.frames, line.text, line.place.replace("_", "")]
    kinds = {found[1].lower() for text in texts if (found := _LAYER_CODE.search(text))}
    layers = [each for each in wiring.layers.values() if (each.type or "").lower() in kinds]
    if not layers and (prefetching or line.place.startswith("data_transformer")):
        layers = [each for each in wiring.layers.values() if each.source]
    return layers[0] if len(layers) == 1 else None


def _first_emptied(layer: Layer) -> Layer:
    """A layer that dies of an empty input is not at fault: the one that made it empty is."""
    while makers := [b.maker for b in layer.bottoms if b.maker and b.shape and 0 in b.shape]:
        layer = makers[0]
    return layer


def _layer_scene(layer: Layer) -> Scene:
    name = f"{layer.name} ({layer.type})" if layer.type else layer.name
    shaped = [blob for blob in layer.bottoms if blob.shape]
    empty = [blob for blob in layer.tops if blob.shape and 0 in blob.shape]
    quoted = [blob.line.quoted for blob in shaped[:4] if blob.line]
    scene = Scene(layer.name, [], [*quoted, layer.line.quoted])
    scene.evidence += [blob.line.quoted for blob in empty if blob.line]
    if not layer.bottoms:
        scene.facts.append(f"The layer is {name}.")
        return scene
    got = " and ".join(map(str, layer.bottoms[:8]))
    first = layer.bottoms[0].shape or ()
    if len(layer.bottoms) == 1 and len(first) == 4:
        article = "an" if str(first[2]).startswith("8") or first[2] in (11, 18) else "a"
        got = f"{article} {first[2]}x{first[3]} input, {got}"
    if empty:
        got += f", and made the empty {empty[0]}"
    elif layer.loss_weight and len(layer.bottoms) > 1 and len(first) > 1:
        got += f", so the net has {first[1]} output{'s' * (first[1] != 1)}"
    scene.facts.append(f"Layer {name} got {got}.")
    return scene


def _script_line(run: RunLog, failure: Failure) -> str | None:
    """The innermost frame of a Python traceback, of the user's own code if there is one."""
    if failure.kind != "exception":
        return None
    earlier = (line.text for line in run.lines[: failure.at][::-1][:_TRACEBACK_LINES])
    traceback = takewhile(lambda text: "Traceback" not in text, earlier)
    frames = [f"{frame[1]}:{frame[2]}" for frame in map(_SCRIPT_FRAME.match, traceback) if frame]
    return min(frames, key=lambda frame: bool(_LIBRARY.search(frame)), default=None)
