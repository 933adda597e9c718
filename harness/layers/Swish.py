from .record import Array, choosing, define_elementwise
from .Sigmoid import logistic


@define_elementwise("Swish", "swish_param", choosing(beta=(0.5, 0.0, 2.0)))
def swish(x: Array, beta: float = 1) -> Array:
    return x * logistic(beta * x)
