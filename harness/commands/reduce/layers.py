"""Removes nets and layers. Made-up data of the same shape stands in for what they made."""

from collections.abc import Collection
from dataclasses import replace

from ...job import editing
from ...job.layout import logged_shapes
from ...job.model import Layer, Net
from ...layers.scaffolding import made_up
from ...logs.set_up import Shape
from .candidate import Candidate
from .failure import SameDeath
from .search import Search

_STAND_IN = "made_up"
_NEAREST = 3  # steps back from the layer that fails, to try before a general search


def fewer_nets(search: Search) -> None:
    if search.best.plan.weights:
        search.attempt(replace(search.best, plan=replace(search.best.plan, weights=())))
    if search.best.plan.snapshot:
        afresh = replace(search.best, plan=replace(search.best.plan, snapshot=None), start=0)
        search.attempt(afresh.with_steps(afresh.steps))
    best = search.best
    if len(best.plan.nets) > 1:
        alone = (replace(best, plan=editing.training_only(best.plan, n)) for n in best.plan.nets)
        any(map(search.attempt, alone))


def fewer_layers(search: Search) -> None:
    for number in range(len(search.best.plan.nets)):
        _keep_nearest(search, number)
        cutter = _Cutter(search, number)
        search.fewest(cutter.removable, cutter.keeping)
        for index in reversed(range(len(search.best.plan.nets[number].layers))):
            net = _bypassed(search.best.plan.nets[number], index)
            search.attempt(search.best.with_net(number, net) if net else None)


def _keep_nearest(search: Search, number: int) -> None:
    """Most failures need only the layer that fails, and the one or two before it."""
    cutter = _Cutter(search, number)
    net = cutter.net
    named = [n for n, layer in enumerate(net.layers) if layer.name == search.failure.layer]
    if not named or len(cutter.removable) <= _NEAREST:
        return
    kept = {named[0]}
    for _ in range(_NEAREST):
        if search.attempt(cutter.keeping(kept)):
            return
        writers = (net.producer(b, n) for n in list(kept) for b in net.layers[n].param.bottom)
        kept |= {writer for writer in writers if writer is not None}
    if isinstance(search.failure, SameDeath):
        search.attempt(cutter.keeping(net.ancestors(named[0]) | kept))


class _Cutter:
    def __init__(self, search: Search, number: int) -> None:
        self._base, self._number = search.best, number
        self.net = search.best.plan.nets[number]
        self._shapes = logged_shapes(self.net, search.best_run, number)
        self.removable = [n for n, layer in enumerate(self.net.layers) if layer.name != _STAND_IN]

    def keeping(self, numbers: Collection[int]) -> Candidate | None:
        net = self.net
        kept = sorted(set(numbers).intersection(self.removable))
        made: set[str] = set(net.header.input)
        wanted: dict[str, Shape] = {}
        labels = set()
        for number in kept:
            param = net.layers[number].param
            if _scores(net, number):
                labels.update(param.bottom[1:])
            for name in param.bottom:
                writer = net.producer(name, number)
                if name in made or name in wanted or writer is None:
                    continue
                tops = self._shapes.get(writer, [])
                shape = dict(zip(net.layers[writer].param.top, tops, strict=False)).get(name)
                if shape is None or 0 in shape:
                    return None  # to make up an empty blob would hide the layer that made it so
                wanted[name] = shape
            made.update(param.top)
        layers = [net.layers[number] for number in kept]
        if wanted:
            layers.insert(0, _stand_in(net, wanted, labels))
        if not layers or (len(layers) >= len(net.layers) and not self._drops_data(kept)):
            return None
        return self._base.with_net(self._number, replace(net, layers=tuple(layers)))

    def _drops_data(self, kept: list[int]) -> bool:
        """Made-up data in place of a data layer is as many layers, and less to ship."""
        dropped = (self.net.layers[n] for n in self.removable if n not in kept)
        return any(layer.is_source and layer.role != "filler" for layer in dropped)


def _scores(net: Net, number: int) -> bool:
    """Whether it is a loss or a metric. A type that has no record may be, if nothing reads it."""
    layer = net.layers[number]
    ends_the_net = layer.role == "unknown" and net.read_blobs.isdisjoint(layer.param.top)
    return layer.role in ("loss", "metric") or ends_the_net


def _stand_in(net: Net, shapes: dict[str, Shape], labels: set[str]) -> Layer:
    fillers = ["constant" if name in labels else "gaussian" for name in shapes]
    param = type(net.header)().layer.add(**made_up(_STAND_IN, shapes, fillers))
    return Layer(param, net.document, (_STAND_IN, net.title))


def _bypassed(net: Net, index: int) -> Net | None:
    """Without a layer, whose readers get its bottom."""
    param = net.layers[index].param
    if not param.bottom or len(param.top) != 1 or net.layers[index].in_place:
        return None
    later = [layer.edited() for layer in net.layers[index + 1 :]]
    if not any(param.top[0] in layer.param.bottom for layer in later):
        return None
    for layer in later:
        for blobs in (layer.param.bottom, layer.param.top):
            blobs[:] = [param.bottom[0] if name == param.top[0] else name for name in blobs]
    return replace(net, layers=(*net.layers[:index], *later))
