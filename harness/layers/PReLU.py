from .record import Array, Draw, Setup, Shape, define, np, weight


def _prelus(draw: Draw, shape: Shape) -> Setup:
    settings = draw.some(channel_shared=(True, False))
    return Setup(
        settings, weights=[weight() if settings.get("channel_shared") else weight(shape[1])]
    )


@define("PReLU", "prelu_param", _prelus, axes=(2, 4), in_place=True)
def prelu(x: Array, slopes: Array, channel_shared: bool = False) -> Array:
    return np.where(x > 0, x, x * np.reshape(slopes, (-1,) + (1,) * (x.ndim - 2)))
