from .record import Array, Draw, Setup, Shape, define, np, with_axis


def _flattens(draw: Draw, shape: Shape) -> Setup:
    settings = with_axis(draw, shape)
    if draw.maybe():
        settings["end_axis"] = draw.axis(len(shape), least=settings.get("axis", 1) % len(shape))
    return Setup(settings)


@define("Flatten", "flatten_param", _flattens, is_view=True, keeps_values=True, keeps_scale=True)
def flatten(x: Array, axis: int = 1, end_axis: int = -1) -> Array:
    return np.reshape(x, (*x.shape[: axis % x.ndim], -1, *x.shape[end_axis % x.ndim + 1 :]))
