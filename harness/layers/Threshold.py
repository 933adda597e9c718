from .record import Array, Draw, Setup, Shape, define_elementwise


def _thresholds(draw: Draw, shape: Shape) -> Setup:
    return Setup(draw.some(threshold=(0.5, -1.0)), graded_tops=0)


@define_elementwise("Threshold", "threshold_param", _thresholds, in_place=True, has_gradient=False)
def threshold(x: Array, threshold: float = 0) -> Array:
    return 1.0 * (x > threshold)
