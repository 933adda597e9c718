"""Holds a side to the recording, and puts into words which layers differ."""

from collections.abc import Sequence
from typing import Protocol, cast

from ...finding import Finding
from ...job.model import Layer, Plan, fields
from ...reports.wording import counted, listed, shape_text
from .caffe_side import Told
from .recording import Recording
from .request import TraceRequest
from .result import Gap, GapKind, LayerRow, Trace

_MOST_FINDINGS = 10
_FUSED_SLACK = 10  # times the tolerance: rounding adds up along a whole net
_PASSES: tuple[GapKind, ...] = ("loaded", "forward", "backward")


class Side(Protocol):
    @property
    def label(self) -> str: ...

    @property
    def plan(self) -> Plan: ...

    def replay(self, tolerance: dict[str, float | None]) -> Told: ...

    def time(self) -> list[float]:
        """Each layer's seconds."""

    def explained(self, finding: Finding, layer: Layer) -> Finding:
        """With the setting that is to blame, where that is known."""


def compare(trace: Trace, recording: Recording, side: Side, request: TraceRequest) -> None:
    layers, report = side.plan.nets[0].layers, trace.report
    told = side.replay({"rtol": request.rtol, "atol": request.atol})
    for row, gaps in zip(trace.layers, told, strict=True):
        row.gaps = {cast(GapKind, kind): Gap(**gap) for kind, gap in gaps.items()}
    compared = sum("forward" in row.gaps for row in trace.layers)
    report.note(f"Compared {counted(compared, 'layer')} on {side.label}, each with the same input.")
    if random := [layers[number].name for number in recording.random if number < len(layers)]:
        report.note(
            f"Random, so only what both sides' Dropout keeps is compared: {listed(random)}."
        )

    order = list(zip(layers, trace.layers, strict=True))
    wrong: list[tuple[Layer, LayerRow, GapKind]] = []
    for kind in _PASSES:
        for layer, row in order[::-1] if kind == "backward" else order:
            if not row.blamed and _exceeds(row, kind):
                row.blamed = True
                wrong.append((layer, row, kind))
    if not wrong:
        wrong = [(x, row, "whole") for x, row in order if _is_spoilt_by_fusing(row)]
    for layer, row, kind in wrong[:_MOST_FINDINGS]:
        row.blamed = True
        finding = _finding(layer, kind, row.gaps[kind], trace.sides)
        report.keep(side.explained(finding, layer) if kind in ("forward", "backward") else finding)
    if more := [row.name for _, row, _ in wrong[_MOST_FINDINGS:]]:
        report.note(f"More layers differ than have a finding: {listed(more)}.")
    if heirs := [row.name for row in trace.layers if not row.blamed and _exceeds(row, "inherited")]:
        how = "only inherit an error" if wrong else "drift past the tolerance as rounding adds up"
        report.note(f"These agree on the same input, and {how}: {listed(heirs)}.")


def _exceeds(row: LayerRow, kind: GapKind) -> bool:
    return kind in row.gaps and row.gaps[kind].differs


def _is_spoilt_by_fusing(row: LayerRow) -> bool:
    whole, chained = row.gaps.get("whole"), row.gaps.get("inherited")
    return bool(whole and chained and whole.excess > _FUSED_SLACK * max(chained.excess, 1))


def _finding(layer: Layer, kind: GapKind, gap: Gap, sides: Sequence[str]) -> Finding:
    reference, other = sides
    what = _array_name(layer, gap)
    if gap.shapes:
        theirs, ours = (shape_text(shape) for shape in gap.shapes)
        cause = f"The shape of {what} is {theirs} on {other}, and {ours} on {reference}."
        cause += " The layers after it were not compared."
        evidence = []
    else:
        cause = _CAUSES[kind].format(what=what, sides=f"{reference} and {other}", type=layer.type)
        evidence = [
            f"{gap.count:,} of {counted(gap.size, 'value')} differ",
            f"the worst is at {list(gap.at)}: {gap.seen:.7g} on {other}, {gap.wanted:.7g} on "
            f"{reference}, where {gap.allowed:.2g} is allowed",
        ]
    if settings := _settings(layer):
        evidence.append(f"its settings: {settings}")
    return Finding(culprit=layer.culprit(), cause=cause, fix=_FIXES[kind], evidence=evidence)


_CAUSES = {
    "loaded": "Once --weights is loaded, {what} differs between {sides}.",
    "forward": "In the forward pass of this {type} layer, given the same input, {what} differs "
    "between {sides}.",
    "backward": "In the backward pass of this {type} layer, given the same input and gradient, "
    "{what} differs between {sides}.",
    "whole": "Each layer agrees alone, and yet {what} of the whole net differs between {sides}.",
}
_LAYER_FIX = "Compare the layer's code on the two sides. If the gap is harmless, raise --rtol."
_FIXES = {
    "loaded": "Give both sides the same file. If they have it, one of them loads it wrongly.",
    "forward": _LAYER_FIX,
    "backward": _LAYER_FIX,
    "whole": "OpenCV fuses layers. Try net.enableFusion(False), or give in-place layers own tops.",
}


def _array_name(layer: Layer, gap: Gap) -> str:
    if gap.what == "top":
        return f"the output {layer.param.top[gap.index]}"
    if gap.what == "sum":
        return f"the gradient that Caffe sums over the readers of {layer.param.top[gap.index]}"
    if gap.what == "gradient":
        return f"the gradient of {layer.param.bottom[gap.index]}"
    if gap.shapes:
        return "its weights, as the size of each blob,"
    return {
        "weights": "its weight blob {}",
        "kept": "what it keeps in its blob {}",
        "weight_gradient": "the gradient of its weight blob {}",
    }[gap.what].format(gap.index)


def _settings(layer: Layer) -> str:
    """Those that may bear on its arithmetic."""
    found = []
    for dotted, owner, field in fields(layer.param):
        if "_param." in dotted and "filler" not in dotted and not field.message_type:
            value = getattr(owner, field.name)
            if field.enum_type and isinstance(value, int):
                value = field.enum_type.values_by_number[value].name
            found.append(
                f"{field.name} {value:g}" if isinstance(value, float) else f"{field.name} {value}"
            )
    return ", ".join(found)
