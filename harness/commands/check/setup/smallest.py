"""For an input that shrinks to nothing inside a net, finds the smallest size that sets up."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from ....job import editing
from ....job.bench import Bench
from ....job.blame import death, failing_layer, failing_net
from ....job.layout import logged_shapes
from ....job.model import Layer, Net, Plan, fields
from ....job.report import Report
from ....logs.set_up import Shape
from ....observed.job import EmptyOutput
from ....parity.shapes import input_shapes
from ....reports.wording import shape_text
from ....targets.running.run import Run

_LARGEST_SIZE = 4096
_SIZES_ABOVE = 64  # to try, where a net also needs its branches to round alike


def is_too_small(run: Run) -> bool:
    if run.ok:  # it has told its shapes, which spares reading a long log
        return any(_has_empty_picture(net["shapes"].values()) for net in run["nets"])
    divided = run.signal == "SIGFPE" and any("Blob<" in frame for frame in run.stack[:2])
    checks = filter(None, (failure.comparison for failure in run.failures))
    negative = any(check[:3] == ("shape[i]", ">=", "0") for check in checks)
    logged = (layer for net in run.record.nets for layer in net.layers)
    return divided or negative or any(_has_empty_picture(layer.shapes) for layer in logged)


def _has_empty_picture(shapes: Iterable[Sequence[int]]) -> bool:
    return any(all(shape[:2]) and 0 in shape[2:] for shape in shapes)


def report_too_small(bench: Bench, report: Report, plan: Plan, run: Run) -> None:
    net, shapes = _net_and_shapes(plan, run)
    emptied = (n for n, tops in shapes.items() if any(0 in shape for shape in tops))
    layer = next((net.layers[n] for n in emptied), None) or failing_layer(plan, run)
    fed = _fed_shapes(net, shapes)
    picture = next((shape for shape in fed.values() if len(shape) == 4), None)
    size = _smallest_size(bench, plan, net, fed, picture) if picture else None

    culprit = (layer or net.document).culprit()
    if run.ok:
        cause = "The layer's output has size 0, so nothing that follows it sees the input."
        finding = report.add(EmptyOutput(layer and layer.param), culprit, cause)
    else:
        finding = report.keep(death(report.catalogue, run, culprit), run)
    if picture and size:
        least = shape_text(max(side, size) for side in picture[2:])
        finding.cause += f" The input of {net.title} is {shape_text(picture[2:])}."
        finding.fix = f"The smallest input that sets up is {least}. {finding.fix or ''}".strip()


def _net_and_shapes(plan: Plan, run: Run) -> tuple[Net, dict[int, list[Shape]]]:
    """The first net with an empty blob, or else the one that died."""
    shapes = {net: logged_shapes(net, run, number) for number, net in enumerate(plan.nets)}
    emptied = (net for net in plan.nets if any(map(_has_empty_picture, shapes[net].values())))
    net = next(emptied, None) or failing_net(plan, run)
    return net, shapes[net]


def _fed_shapes(net: Net, shapes: dict[int, list[Shape]]) -> dict[str, Shape]:
    fed = input_shapes(net.header)
    for number, layer in enumerate(net.layers):
        if layer.is_source:
            fed |= zip(layer.param.top, shapes.get(number, []), strict=False)
    return fed


def _smallest_size(
    bench: Bench, plan: Plan, net: Net, fed: dict[str, Shape], picture: Shape
) -> int | None:
    layers = [_without_fillers(layer) for layer in net.layers if not layer.is_source]

    @cache
    def set_up(size: int) -> Run:
        grown = tuple(max(side, size) for side in picture[2:])
        # A segmentation's labels grow with its image.
        shapes = {
            name: (*shape[:-2], *grown) if len(shape) > 2 and shape[-2:] == picture[2:] else shape
            for name, shape in fed.items()
        }
        resized = editing.with_inputs(net, shapes, layers)
        return bench.run_job("layout.describe", editing.alone(plan, resized))

    size = _first_where(lambda size: not is_too_small(set_up(size)), min(picture[2:]))
    if size is None:
        return None
    return next((each for each in range(size, size + _SIZES_ABOVE) if set_up(each).ok), None)


def _first_where(holds: Callable[[int], bool], too_small: int) -> int | None:
    enough = 2 * max(too_small, 1)
    while enough <= _LARGEST_SIZE and not holds(enough):
        too_small, enough = enough, 2 * enough
    if enough > _LARGEST_SIZE:
        return None
    return bisect_left(range(enough), True, lo=too_small + 1, key=holds)


def _without_fillers(original: Layer) -> Layer:
    """Drawing random weights is most of the time that a set-up takes."""
    layer = original.edited()
    for _, owner, field in list(fields(layer.param)):
        if field.name == "weight_filler":
            owner.ClearField(field.name)
    return layer
