"""Has Caffe turn a net's old `layers` into `layer`s, and reads the result from its log."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

from google.protobuf import text_format

from ...errors import CannotRun
from ..bench import Bench
from ..blame import death
from ..model import Document
from ..report import Report, Stopped

_CHARACTERS_AT_ONCE = 12_000  # glog cuts a message at 30,000
_NO_SUCH_BLOB = "caffe-faults/no-such-blob"


def upgraded_layers(bench: Bench, report: Report, document: Document, net: Any) -> list[Any]:
    if any(old.HasField("layer") for old in net.layers):
        raise CannotRun(
            f"{document.name} is in Caffe's first format, of 2013. "
            "Convert it with Caffe's upgrade_net_proto_text."
        )
    layers = []
    for group in _groups(net.layers):
        asked = type(net)(layers=group, layer=net.layer[:1])
        for old in asked.layers:
            old.ClearField("include")  # the log shows only the layers that are let in
            old.ClearField("exclude")
        asked.layers.add(bottom=[_NO_SUCH_BLOB])  # stops Caffe before it sets anything up
        run = bench.run("reading.parse", file=bench.write(asked, document.name), is_solver=False)
        printed = run.record.nets[0].echo if run.record.nets else []
        if printed[-1:] != ["}"]:
            report.keep(death(report.catalogue, run, document.culprit("layers")), run)
            raise Stopped
        answer = text_format.Parse("\n".join(printed), type(net)())
        for old, new in zip(group, answer.layer[:-1], strict=True):
            new.include.extend(old.include)
            new.exclude.extend(old.exclude)
            layers.append(copy.deepcopy(new))
    return layers


def _groups(layers: Sequence[Any]) -> Iterator[list[Any]]:
    group: list[Any] = []
    size = 0
    for layer in layers:
        group.append(layer)
        size += len(text_format.MessageToString(layer))
        if size > _CHARACTERS_AT_ONCE:
            yield group
            group, size = [], 0
    if group:
        yield group
