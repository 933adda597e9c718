from .record import Array, Invalid, choosing, define_elementwise, getval, np

_POWERS = choosing(power=(2.0, 0.0, 3.0, -1.0, 0.5), scale=(0.5, 0.0, -2.0), shift=(3.0, 0.25))


@define_elementwise("Power", "power_param", _POWERS)
def power(x: Array, power: float = 1, scale: float = 1, shift: float = 0) -> Array:
    if power not in (0, 1, 2) and scale and np.any(shift + scale * getval(x) == 0):
        raise Invalid  # the gradient is NaN at 0, which the catalogue holds
    return (shift + scale * x) ** power
