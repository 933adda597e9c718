from .record import Draw, Operand, Setup, Shape, define


def _reindexes(draw: Draw, shape: Shape) -> Setup:
    return Setup(inputs=[Operand((draw.between(1, 5),), "label", shape[0])])


define("BatchReindex", "", _reindexes, labels=(1, "picture"))(lambda x, at: x[at.astype(int)])
