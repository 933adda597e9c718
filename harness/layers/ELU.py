from .record import Array, choosing, define_elementwise, np


@define_elementwise("ELU", "elu_param", choosing(alpha=(0.5, 0.0, 2.0)), in_place=True)
def elu(x: Array, alpha: float = 1) -> Array:
    return np.where(x > 0, x, alpha * np.expm1(np.minimum(x, 1)))
