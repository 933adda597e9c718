"""Judges a Python layer's backward pass by finite differences of its forward pass."""

from typing import Any

from ....job.model import Layer, Net
from ....job.report import Report
from ....observed.job import BlockedGradient, WrongGradient
from ....reports.wording import counted
from ....target_side.differences import Probe

_OBSTACLES = {
    "old pycaffe": "this pycaffe does not expose a layer's blobs",
    "random": "its forward pass does not repeat",
}


def report_differences(
    report: Report, net: Net, numbers: list[int], measured: list[dict[str, Any]]
) -> None:
    for number, told in zip(numbers, measured, strict=False):
        layer, blobs = net.layers[number], told.get("blobs", ())
        if "obstacle" in told:
            report.leave_out(f"The backward pass of {layer.name}: {_OBSTACLES[told['obstacle']]}.")
        gives = any(each["gives"] for blob in blobs for each in blob["ranges"])
        blocked = (f.observation for f in report.findings)
        if gives or not any(
            isinstance(b, BlockedGradient) and b.layer.name == layer.name for b in blocked
        ):
            for blob in blobs:
                _report_blob(report, layer, blob, gives)


def _report_blob(report: Report, layer: Layer, told: dict[str, Any], gives: bool) -> None:
    name = layer.param.bottom[told["bottom"]] if "bottom" in told else f"blobs[{told['weights']}]"
    subject = f"The backward pass of {layer.name} to {name}"
    tried = [(value, Probe(*row)) for each in told["ranges"] for value, row in each["probes"]]
    compared = [(value, probe) for value, probe in tried if probe.compared]
    values = [value for value, probe in compared if probe.place >= 0]
    if any(probe.wrong for _, probe in compared):
        # A layer that changes nothing is there for its gradient. One that makes targets has none.
        makes_targets = not gives and len(layer.param.bottom) + len(layer.param.top) > 2
        _report_wrong(report, layer, name, compared, told["identity"] or makes_targets)
    elif not any(probe.slope for _, probe in compared):
        why = "its forward pass has no steady slope" if told["ranges"] else "no gradient reaches it"
        report.leave_out(f"{subject}: {why} on the trial's batch.")
    elif 2 * len(values) >= sum(probe.place >= 0 for _, probe in tried):
        span = f"{counted(len(values), 'element')}, from {min(values):.3g} to {max(values):.3g}"
        report.note(f"{subject} agrees with finite differences at {span}.")
    else:
        report.note(f"{subject} agrees with finite differences where they can be measured.")
        report.leave_out(f"{subject}, element by element: rounding or steps hide most slopes.")
    if any(each["hurried"] for each in told["ranges"]):
        report.leave_out(f"{subject}, in every channel: the layer is too slow for that.")


def _report_wrong(
    report: Report, layer: Layer, name: str, compared: list[tuple[float, Probe]], advice: bool
) -> None:
    probes = [probe for _, probe in compared]
    steepest = max(probes, key=lambda probe: abs(probe.slope))
    ratio = steepest.computed / steepest.slope if steepest.slope else 1
    unlike = sum(abs(p.computed - ratio * p.slope) > abs(ratio) * p.allowed for p in probes)
    scaled = unlike <= len(probes) / 10 and abs(ratio - 1) > 0.03
    wrong = [(value, probe) for value, probe in compared if probe.wrong]
    wrong.sort(key=lambda pair: (pair[1].place < 0, -abs(pair[1].computed - pair[1].slope)))
    report.add(
        WrongGradient(layer.param),
        layer.culprit("python_param.layer"),
        f"Its backward pass gives {name} "
        + (f"{ratio:.3g} times the gradient" if scaled else "another gradient than that")
        + f" of its forward pass, at {len(wrong)} of the {len(probes)} places compared.",
        "Correct backward(), unless that is its purpose, as in gradient reversal.",
        *(
            ("over the whole blob" if probe.place < 0 else f"where {name} is {value:.4g}")
            + f": {probe.computed:.4g} by backward(), {probe.slope:.4g} by finite differences"
            for value, probe in wrong[:3]
        ),
        advice=advice,
    )
