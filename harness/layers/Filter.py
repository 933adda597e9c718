from .record import Array, Draw, Invalid, Operand, Setup, Shape, define, np
from .scores import same_samples


def _filters(draw: Draw, shape: Shape) -> Setup:
    others = [Operand((shape[0], 2))] * draw.between(0, 1)
    only = draw.deal("selected", None, None, None, 0, -0.5)
    selector = Operand(same_samples(draw, shape[:1]), "label", only=only)
    context = {"rows": shape[0], "may_be_empty": only == 0}
    return Setup({}, [*others, selector], tops=1 + len(others), context=context, recent=only == 0)


@define("Filter", "", _filters, plain_sum=True, composes=False)
def filter_(*blobs: Array, rows: int, may_be_empty: bool) -> Array:
    if not (blobs[-1].any() or may_be_empty):
        raise Invalid
    return [x[np.flatnonzero(blobs[-1])] for x in blobs[:-1]]
