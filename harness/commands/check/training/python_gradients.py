"""Judges a Python layer's backward pass by finite differences of its forward pass."""

import math
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from ....job.model import Layer, Net
from ....job.report import Report
from ....observed.job import WrongGradient
from ....reports.wording import counted

_STEPS_AGREE = 0.03  # else the function has a kink there, or rounding hides its slope
_SIDES_AGREE = 0.1
_WRONG_ELEMENT, _WRONG_WHOLE = 0.03, 0.15  # a move of the whole blob may cross some kinks
_NEGLIGIBLE = 0.01  # of the mean slope: a layer's own arithmetic may lose that much
_OBSTACLES = {
    "old pycaffe": "this pycaffe does not tell a layer's blobs",
    "random": "its forward pass does not repeat",
}


@dataclass(frozen=True)
class _Probe:
    """The slopes at one element or, where `value` is None, along a move of the whole blob."""

    value: float | None
    backward: float
    coarse: float
    left: float
    right: float
    noise: float

    @property
    def slope(self) -> float:
        return (self.left + self.right) / 2

    @property
    def is_measured(self) -> bool:
        size = max(abs(self.slope), abs(self.backward))
        return math.isfinite(self.slope + self.coarse) and not self.noise > size / 10

    @property
    def is_smooth(self) -> bool:
        return not (
            abs(self.coarse - self.slope) > _STEPS_AGREE * abs(self.slope) + self.noise
            or abs(self.left - self.right) > _SIDES_AGREE * abs(self.slope) + self.noise
        )

    def agrees(self, negligible: float, ratio: float = 1) -> bool:
        share = _WRONG_WHOLE if self.value is None else _WRONG_ELEMENT
        slopes = [ratio * slope for slope in (self.left, self.right, self.coarse)]
        slack = share * max(map(abs, slopes)) + abs(ratio) * (self.noise + negligible)
        return min(slopes) - slack <= self.backward <= max(slopes) + slack


def report_differences(
    report: Report, net: Net, numbers: list[int], measured: list[dict[str, Any]]
) -> None:
    for number, told in zip(numbers, measured, strict=False):
        layer = net.layers[number]
        if "obstacle" in told:
            report.leave_out(f"The backward pass of {layer.name}: {_OBSTACLES[told['obstacle']]}.")
        for blob in told.get("blobs", ()):
            _report_blob(report, layer, blob)


def _usable(told: list[dict[str, Any]]) -> list[_Probe]:
    """None of a quantiser's, which is flat between jumps and has a made-up gradient on purpose."""
    measured = [probe for probe in (_Probe(**each) for each in told) if probe.is_measured]
    smooth = [probe for probe in measured if probe.is_smooth]
    elements = [probe for probe in smooth if probe.value is not None]
    if 2 * len(smooth) < len(measured) or not any(probe.slope for probe in elements):
        return [probe for probe in smooth if probe.value is None and probe.slope]
    # A move of the whole blob takes in every kink and pole, and one pole may outweigh the rest.
    return smooth if len(smooth) == len(measured) else elements


def _report_blob(report: Report, layer: Layer, told: dict[str, Any]) -> None:
    name = layer.param.bottom[told["bottom"]] if "bottom" in told else f"blobs[{told['weights']}]"
    subject = f"The backward pass of {layer.name} to {name}"
    probes = [probe for each in told["ranges"] for probe in _usable(each)]
    if not probes:
        why = "its forward pass has no steady slope" if any(told["ranges"]) else "it gave only 0"
        report.leave_out(f"{subject}: {why} on the trial's batch.")
        return
    values = [probe.value for probe in probes if probe.value is not None]
    slopes = [abs(probe.slope) for probe in probes if probe.value is not None]
    negligible = _NEGLIGIBLE * fmean(slopes or [0])
    wrong = [probe for probe in probes if not probe.agrees(negligible)]
    if wrong:
        _report_wrong(report, layer, name, probes, wrong, negligible, told["identity"])
    elif values:
        span = f"{counted(len(values), 'element')}, from {min(values):.3g} to {max(values):.3g}"
        report.note(f"{subject} agrees with finite differences at {span}.")
    else:
        report.note(f"{subject} agrees with finite differences of the whole blob.")
        report.leave_out(f"{subject}, element by element: rounding or steps hide those slopes.")


def _report_wrong(
    report: Report,
    layer: Layer,
    name: str,
    probes: list[_Probe],
    wrong: list[_Probe],
    negligible: float,
    identity: bool,
) -> None:
    steepest = max(probes, key=lambda probe: abs(probe.slope))
    ratio = steepest.backward / steepest.slope
    scaled = all(probe.agrees(negligible, ratio) for probe in probes)
    worst = sorted(
        wrong, key=lambda probe: (probe.value is None, -abs(probe.backward - probe.slope))
    )
    report.add(
        WrongGradient(layer.param),
        layer.culprit("python_param.layer"),
        f"Its backward pass gives {name} "
        + (f"{ratio:.3g} times the gradient" if scaled else "another gradient than that")
        + f" of its forward pass, at {len(wrong)} of the {len(probes)} places compared.",
        "Correct backward(), unless that is its purpose, as in gradient reversal.",
        *(
            ("over the whole blob" if probe.value is None else f"where {name} is {probe.value:.4g}")
            + f": {probe.backward:.4g} by backward(), {probe.slope:.4g} by finite differences"
            for probe in worst[:3]
        ),
        advice=identity,  # a layer that changes nothing is there for its gradient
    )
