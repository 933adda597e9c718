from math import prod

from .record import Array, Draw, Setup, Shape, Value, define, np


def _reshapes(draw: Draw, shape: Shape) -> Setup:
    start = draw.between(0, len(shape))
    count = len(shape) - start - draw.between(0, len(shape) - start)
    settings: dict[str, Value] = {"axis": start - (len(shape) + 1) * draw.maybe(3)} if start else {}
    settings |= {"num_axes": count} if start + count < len(shape) or draw.maybe() else {}
    kept = [0] if count and draw.maybe() else []  # 0 copies a side, and -1 takes what is left
    left = prod(shape[start + len(kept) : start + count])
    side = draw.pick(*(side for side in range(1, left + 1) if left % side == 0))
    rest = draw.pick([-1], [side, -1], [-1, side], [side, left // side], *[[]] * (left == 1))
    return Setup(settings | {"shape": {"dim": kept + rest}})


@define(
    "Reshape",
    "reshape_param",
    _reshapes,
    axes=(0, 5),
    is_view=True,
    keeps_values=True,
    keeps_scale=True,
)
def reshape(x: Array, shape: Value, axis: int = 0, num_axes: int = -1) -> Array:
    start = axis % (x.ndim + 1)
    sides = [side or x.shape[start + place] for place, side in enumerate(shape["dim"])]
    after = () if num_axes == -1 else x.shape[start + num_axes :]
    return np.reshape(x, (*x.shape[:start], *sides, *after))
