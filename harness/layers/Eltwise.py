from functools import reduce

from .record import (
    Array,
    Draw,
    Invalid,
    Operand,
    Setup,
    Shape,
    Value,
    define_elementwise,
    getval,
    np,
)


def _eltwises(draw: Draw, shape: Shape) -> Setup:
    count, settings = draw.between(2, 4), draw.some(operation=("PROD", "MAX", "SUM"))
    if settings.get("operation", "SUM") == "SUM" and draw.maybe():
        settings["coeff"] = [draw.pick(1.0, -0.5, 2.0, 0.0) for _ in range(count)]
    if settings.get("operation") == "PROD":
        settings |= draw.some(stable_prod_grad=(False, True))
    # The unstable gradient divides by each input, as its comment in caffe.proto says.
    stable = settings.get("stable_prod_grad", True)
    others = [Operand(shape, "real" if stable else "positive")] * (count - 1)
    return Setup(settings, others, context={} if stable else {"divides": True})


@define_elementwise("Eltwise", "eltwise_param", _eltwises)
def eltwise(*xs: Array, operation: str = "SUM", coeff: Value = None, **how: Value) -> Array:
    if operation == "MAX":
        stacked = np.stack(xs)
        if ((getval(stacked) == getval(stacked).max(0)).sum(0) > 2).any():
            raise Invalid  # which of them gets the gradient differs between the devices
        return np.max(stacked, 0)
    if operation == "PROD":
        return reduce(np.multiply, xs) * (
            np.where(xs[0] == 0, np.nan, 1) if "divides" in how else 1
        )
    return sum(c * x for c, x in zip(coeff or [1] * len(xs), xs, strict=True))
