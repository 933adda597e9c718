from .record import Array, choosing, define_elementwise, np

BASES = choosing(base=(2.0, 0.5, -1.0), scale=(0.5, 2.0), shift=(1.0, 0.25))


@define_elementwise("Exp", "exp_param", BASES, in_place=True)
def exp(x: Array, base: float = -1, scale: float = 1, shift: float = 0) -> Array:
    return (np.e if base == -1 else base) ** (shift + scale * x)
