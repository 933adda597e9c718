from .record import Array, Draw, Operand, Setup, Shape, define, np, with_axis


def _crops(draw: Draw, shape: Shape) -> Setup:
    settings = with_axis(draw, shape, default=2)
    start = settings.get("axis", 2) % len(shape)
    sides = [side - draw.between(0, side - 1) for side in shape]
    room = [side - kept for side, kept in zip(shape, sides, strict=True)][start:]
    offsets = draw.pick([], [draw.between(0, min(room))], [draw.between(0, most) for most in room])
    beyond = [side + 2 for side in shape[:start]] if draw.maybe(3) else []  # these are not cropped
    like = Operand((*beyond, *sides[len(beyond) :]), graded=False)
    return Setup(settings | {"offset": offsets}, [like], recent=len(shape) < 2 or bool(beyond))


@define("Crop", "crop_param", _crops, keeps_top=False)
def crop(x: Array, like: Array, offset: list[int], axis: int = 2) -> Array:
    start = axis % x.ndim
    offsets = np.resize(offset or [0], x.ndim - start)
    windows = (slice(at, at + side) for at, side in zip(offsets, like.shape[start:], strict=True))
    return x[(slice(None),) * start + tuple(windows)]
