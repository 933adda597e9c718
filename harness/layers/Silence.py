from .record import Draw, Operand, Setup, Shape, define_elementwise


def _silences(draw: Draw, shape: Shape) -> Setup:
    return Setup(inputs=[Operand((2, 3)), Operand(shape)][: draw.between(0, 2)], tops=0)


define_elementwise("Silence", "", _silences)(lambda *xs: [])
