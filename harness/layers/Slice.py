from .record import Array, Draw, Setup, Shape, Value, define, np, with_axis


def _slices(draw: Draw, shape: Shape) -> Setup:
    settings = with_axis(draw, shape, old_name="slice_dim")
    side = shape[next(iter(settings.values()), 1)]
    points = [point for point in range(1, side) if draw.maybe()]
    if points:
        return Setup(settings | {"slice_point": points}, tops=len(points) + 1)
    tops = draw.pick(*(count for count in range(side, 0, -1) if side % count == 0))
    return Setup(settings, tops=tops, context={"tops": tops}, recent=tops == 1)


@define("Slice", "slice_param", _slices)
def slice_(x: Array, axis: int = 1, tops: int = 0, **given: Value) -> Array:
    return list(np.split(x, given.get("slice_point", tops), given.get("slice_dim", axis) % x.ndim))
