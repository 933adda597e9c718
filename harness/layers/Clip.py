from .record import Array, Draw, Setup, Shape, define_elementwise, np


def _clips(draw: Draw, shape: Shape) -> Setup:
    return Setup({"min": draw.pick(-0.5, 0.0, -30.0), "max": draw.pick(0.75, 6.0)})


@define_elementwise("Clip", "clip_param", _clips)
def clip(x: Array, min: float, max: float) -> Array:
    return np.clip(x, min, max)
