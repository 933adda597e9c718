"""Line charts as inline SVG, which needs no script."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from ...reports.markup import add

_WIDTH, _HEIGHT = 960, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 30, 24, 80
_MOST_TICKS, _MOST_NAMES, _MOST_DOTS = 6, 30, 200
_LONGEST_NAME = 16


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Chart:
    title: str
    series: Sequence[Series]
    names: Sequence[str] = ()  # of the whole numbers along it; else they are shown as numbers
    marks: Sequence[tuple[float, str]] = ()  # upright lines
    limit: tuple[float, str] | None = None  # a level line


def figure(chart: Chart) -> Element:
    """Values that are not finite lie on the top edge, and on a log scale 0 on the bottom one."""
    whole = Element("figure")
    add(whole, "figcaption", chart.title)
    legend = add(whole, "p", style="legend")
    svg = add(whole, "svg", viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=chart.title)
    points = [point for series in chart.series for point in series.points]
    across = _across(svg, chart, [x for x, _ in [*points, *chart.marks]])
    up = _up(svg, [y for _, y in points] + ([chart.limit[0]] if chart.limit else []))
    if chart.limit:
        level = up(chart.limit[0])
        _shape(svg, "line", "limit", x1=_LEFT, x2=_WIDTH - _RIGHT, y1=level, y2=level)
        _shape(svg, "text", "", chart.limit[1], x=_LEFT + 4, y=level - 4)
    for number, (x, name) in enumerate(chart.marks):
        _shape(svg, "line", "mark", x1=across(x), x2=across(x), y1=_TOP, y2=_HEIGHT - _BOTTOM)
        if not number:
            side = "mark end" if across(x) > _WIDTH / 2 else "mark"
            _shape(svg, "text", side, name, x=across(x), y=_TOP - 10)
    for number, series in enumerate(chart.series):
        group = add(svg, "g", style=f"series{number}")
        finite = (f"{across(x):.1f},{up(y):.1f}" for x, y in series.points if math.isfinite(y))
        add(group, "polyline", points=" ".join(finite))
        for x, y in series.points:
            if len(series.points) <= _MOST_DOTS or not math.isfinite(y):
                style, radius = ("", 2.5) if math.isfinite(y) else ("broken", 5)
                dot = _shape(group, "circle", style, cx=across(x), cy=up(y), r=radius)
                place = chart.names[int(x)] if chart.names else f"{x:.0f}"
                add(dot, "title", f"{place}, {series.name}: {y:.4g}")
        add(legend, "span", series.name, f"series{number}")
    return whole


def _shape(parent: Element, tag: str, style: str, text: str = "", **places: float) -> Element:
    return add(parent, tag, text, style, **{name: f"{at:.1f}" for name, at in places.items()})


def _across(svg: Element, chart: Chart, xs: list[float]) -> Callable[[float], float]:
    low, high = (0, len(chart.names) - 1) if chart.names else (int(min(xs)), int(max(xs)))

    def place(x: float) -> float:
        share = (x - low) / (high - low) if high > low else 0.5
        return _LEFT + 10 + share * (_WIDTH - _LEFT - _RIGHT - 20)

    step = math.ceil((high - low + 1) / _MOST_NAMES) if chart.names else _round_step(high - low)
    for x in range(-(-low // step) * step, high + 1, step):
        style = "end" if chart.names else "middle"
        name = chart.names[x] if chart.names else f"{x:,}"
        short = name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}"
        label = _shape(svg, "text", style, short, x=place(x), y=_HEIGHT - _BOTTOM + 16)
        if chart.names:
            label.set("transform", f"rotate(-35 {label.get('x')} {label.get('y')})")
    return place


def _round_step(span: int) -> int:
    steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    return int(next(step for step in steps if span / step <= 2 * _MOST_TICKS))


def _up(svg: Element, ys: list[float]) -> Callable[[float], float]:
    """A log scale, unless some value is negative."""
    finite = list(filter(math.isfinite, ys))
    if logarithmic := min(finite, default=0) >= 0:
        powers = [math.log10(y) for y in finite if y] or [0]
        low = math.floor(min(powers)) - (0 in finite)
        step = max(math.ceil((max(powers) - low) / _MOST_TICKS), 1)
        ticks = [float(power) for power in range(low, math.floor(max(powers)) + step + 1, step)]
        labels = ["0" if 0 in finite and tick == low else f"{10**tick:g}" for tick in ticks]
    else:
        span = max(finite) - min(finite) or 1
        ticks = [min(finite) + span * number / 4 for number in range(5)]
        labels = [f"{tick:.3g}" for tick in ticks]

    def level(scaled: float) -> float:
        share = (scaled - ticks[0]) / (ticks[-1] - ticks[0])
        return _HEIGHT - _BOTTOM - share * (_HEIGHT - _BOTTOM - _TOP)

    def place(y: float) -> float:
        if not math.isfinite(y):
            return _TOP
        return level(y if not logarithmic else math.log10(y) if y else ticks[0])

    for tick, label in zip(ticks, labels, strict=True):
        _shape(svg, "line", "grid", x1=_LEFT, x2=_WIDTH - _RIGHT, y1=level(tick), y2=level(tick))
        _shape(svg, "text", "end", label, x=_LEFT - 8, y=level(tick) + 4)
    return place
