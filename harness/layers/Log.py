from .Exp import BASES
from .record import Array, define_elementwise, np


@define_elementwise("Log", "log_param", BASES, first="positive")
def log(x: Array, base: float = -1, scale: float = 1, shift: float = 0) -> Array:
    return np.log(shift + scale * x) / (1 if base == -1 else np.log(base))
