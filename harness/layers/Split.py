from .record import Draw, Setup, Shape, define


def _splits(draw: Draw, shape: Shape) -> Setup:
    tops = draw.pick(2, 3, 4, 1)
    return Setup(tops=tops, context={"tops": tops})


define("Split", "", _splits, keeps_values=True)(lambda x, tops: [x] * tops)
