"""Opens a job as `caffe train` or `caffe test` does."""

import sys

import caffe
import numpy as np

from .session import enter, loaded_libraries, tell

MYPY = False
if MYPY:
    from typing import Any, Iterable, Iterator

_UNLOADED = np.float32(-1.2345678e33)


class Opened(object):
    """`places[n][i]` is where net n has the job's layer i, among those that Caffe inserts."""

    def __init__(self, job):
        # type: (dict[str, Any]) -> None
        enter("setting up")
        self.solver = caffe.get_solver(job["solver"]) if job["solver"] else None
        if self.solver:
            self.nets = [self.solver.net] + list(self.solver.test_nets)
        else:
            self.nets = [caffe.Net(job["model"], caffe.TEST)]
        self.places = [places(net, names) for net, names in zip(self.nets, job["layers"])]
        runtimes = loaded_libraries(("libemulated_cuda.", "libcudart.")) if job["on_gpu"] else []
        self._waits = [runtime.cudaDeviceSynchronize for runtime in runtimes]
        self.loaded = [[] for _ in self.nets]  # type: list[list[int]]
        for number, net in enumerate(self.nets if job["weights"] else []):
            enter("loading the weights", number)
            self.loaded[number] = load_weights(net, self.places[number], job["weights"])
        if self.solver and job["snapshot"]:
            enter("restoring the snapshot", 0)
            # Solver::Solve logs this before it restores, and the catalogue's symptoms rely on it.
            sys.stderr.write("Restoring previous solver status from %s\n" % job["snapshot"])
            self.solver.restore(job["snapshot"])

    def walk(self, number, places, backward=False):
        # type: (int, Iterable[int], bool) -> Iterator[int]
        """Gives each layer once it has run. It leaves word of each, as a pass logs none."""
        own = {place: index for index, place in enumerate(self.places[number])}
        net = self.nets[number]
        for place in places:
            tell(layer=own.get(place), backward=backward)
            (net._backward if backward else net._forward)(place, place)
            self.watch_device(own.get(place))
            if place in own:
                yield own[place]

    def watch_device(self, layer):
        # type: (int | None) -> None
        """A kernel's fault shows only when the host next waits, which may be layers later."""
        if self._waits and self._waits[0]() != 0:
            tell(strayed=layer)
            self._waits = []


def places(net, names):
    # type: (Any, list[str]) -> list[int]
    actual = list(net._layer_names)
    found = []
    end = len(actual)
    for name in reversed(names):  # from the end: Caffe puts a layer named "input" first
        end -= 1
        while actual[end] != name:
            end -= 1
        found.append(end)
    return found[::-1]


def load_weights(net, layer_places, files):
    # type: (Any, list[int], list[str]) -> list[int]
    """The layers that Caffe wrote to, seen by a mark in each that loading overwrites."""
    blobs = [(number, net.layers[place].blobs) for number, place in enumerate(layer_places)]
    firsts = [(number, own[0]) for number, own in blobs if len(own) and own[0].count]
    originals = [float(blob.data.flat[0]) for _, blob in firsts]
    for _, blob in firsts:
        blob.data.flat[0] = _UNLOADED
    for name in files:
        tell(file=name)
        net.copy_from(name)
    loaded = [number for number, blob in firsts if blob.data.flat[0] != _UNLOADED]
    for (number, blob), original in zip(firsts, originals):
        if number not in loaded:
            blob.data.flat[0] = original
    return loaded


def forward(net):
    # type: (Any) -> float
    return float(net._forward(0, len(net.layers) - 1))
