"""The record that defines a layer type: its settings, its valid inputs and its output."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ...shapes import Shape
from ..draws import Draw

Array = Any  # float64, or autograd's stand-in for it while a gradient is traced
Forward = Callable[..., Any]
Kind = Literal["real", "weight", "positive", "probability", "label", "going-on"]


@dataclass(frozen=True)
class Blob:
    shape: Shape
    kind: Kind = "real"
    classes: int = 2  # of a label
    graded: bool = True  # whether the layer gives it a gradient, if it is no label

    @property
    def has_gradient(self) -> bool:
        return self.graded and self.kind not in ("label", "going-on")


def weight(*shape: int) -> Blob:
    return Blob(shape, "weight")


@dataclass(frozen=True)
class Setup:
    """One way to use a layer on a first input of a given shape."""

    settings: Mapping[str, Any] = field(default_factory=dict)  # fields; an enum's value is a str
    inputs: Sequence[Blob] = ()  # after the first
    weights: Sequence[Blob] = ()
    tops: int = 1
    graded_tops: int | None = None  # how many of them take a gradient back; by default, all
    context: Mapping[str, Any] = field(default_factory=dict)  # for the definition, and not Caffe
    recent: bool = False  # a Caffe from before 1.0 may refuse it, or not read its settings


Setups = Callable[[Draw, Shape], Setup]


@dataclass(frozen=True)
class Definition:
    type: str
    # Takes the bottoms, then the weights, then the settings by name. Gives a top, or a list.
    forward: Forward
    setups: Setups
    params: tuple[str, ...]  # the fields of LayerParameter that hold its settings
    axes: tuple[int, int] = (1, 5)  # the fewest and the most of its first input
    first: Kind = "real"  # that input's kind
    in_place: bool = False  # it may be
    keeps_top: bool = True  # its backward pass may read its top, so nothing in place may follow
    is_view: bool = False  # its top shares its bottom's memory
    first_side: int | None = None  # what its first axis must be
    ties: bool = True  # whether its result is defined for equal inputs
    phased: bool = False  # `forward` also takes `training`
    plain_sum: bool = False  # its top's shape depends on values, so nothing can be paired with it
    composes: bool = True  # it may be part of a larger net
    redefined_by: str | None = None  # a field that only forks have which mean another layer by it
    statistics: Forward | None = None  # as `forward`, for weights that the forward pass moves


DEFINITIONS: dict[str, Definition] = {}


def plain(draw: Draw, shape: Shape) -> Setup:
    return Setup()


def choosing(**options: Sequence[Any]) -> Setups:
    return lambda draw, shape: Setup(draw.some(**options))


def define(
    type: str, params: str = "", setups: Setups = plain, **traits: Any
) -> Callable[[Forward], Forward]:
    def add(forward: Forward) -> Forward:
        DEFINITIONS[type] = Definition(type, forward, setups, tuple(params.split()), **traits)
        return forward

    return add
