from .record import Array, define, np


@define("Sigmoid", "sigmoid_param", in_place=True)
def logistic(x: Array) -> Array:
    return np.exp(-np.logaddexp(0, -x))
