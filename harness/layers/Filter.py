from .record import Array, Draw, Invalid, Operand, Setup, Shape, define, np


def _filters(draw: Draw, shape: Shape) -> Setup:
    others = [Operand((shape[0], 2))] * draw.between(0, 1)
    selector = Operand((shape[0],), "label")
    return Setup(inputs=[*others, selector], tops=1 + len(others), context={"rows": shape[0]})


@define("Filter", "", _filters, plain_sum=True, composes=False)
def filter_(*blobs: Array, rows: int) -> Array:
    if not blobs[-1].any():
        raise Invalid
    return [x[np.flatnonzero(blobs[-1])] for x in blobs[:-1]]
