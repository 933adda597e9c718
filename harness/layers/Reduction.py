from .record import Array, Draw, Setup, Shape, define, np, with_axis


def _reductions(draw: Draw, shape: Shape) -> Setup:
    settings = draw.some(operation=("ASUM", "SUMSQ", "MEAN", "SUM"), coeff=(-0.5, 2.0))
    return Setup(settings | with_axis(draw, shape, default=0))


@define("Reduction", "reduction_param", _reductions)
def reduction(x: Array, operation: str = "SUM", axis: int = 0, coeff: float = 1) -> Array:
    rows = np.reshape(x, (*x.shape[: axis % x.ndim], -1))
    terms = {"SUM": rows, "ASUM": np.abs(rows), "SUMSQ": rows**2, "MEAN": rows / rows.shape[-1]}
    return coeff * np.sum(terms[operation], -1)
