from .record import Draw, Setup, Shape, define_elementwise


def _splits(draw: Draw, shape: Shape) -> Setup:
    tops = draw.pick(2, 3, 4, 1)
    return Setup(tops=tops, context={"tops": tops})


define_elementwise("Split", "", _splits, keeps_values=True)(lambda x, tops: [x] * tops)
