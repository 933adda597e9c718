from .record import Array, define_elementwise, np


@define_elementwise("Sigmoid", "sigmoid_param", in_place=True)
def logistic(x: Array) -> Array:
    return np.exp(-np.logaddexp(0, -x))
