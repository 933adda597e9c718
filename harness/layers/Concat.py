from .record import Array, Draw, Operand, Setup, Shape, define, np, with_axis


def _concats(draw: Draw, shape: Shape) -> Setup:
    settings = with_axis(draw, shape, old_name="concat_dim")
    axis = next(iter(settings.values()), 1)
    sides = [draw.between(1, 3) for _ in range(draw.pick(1, 2, 3, 0))]
    others = [(*shape[:axis], side, *shape[axis:][1:]) for side in sides]
    return Setup(settings, [Operand(each) for each in others], recent=not others)


@define("Concat", "concat_param", _concats, steady=True)
def concat(*xs: Array, axis: int = 1, concat_dim: int | None = None) -> Array:
    return np.concatenate(xs, (axis if concat_dim is None else concat_dim) % xs[0].ndim)
