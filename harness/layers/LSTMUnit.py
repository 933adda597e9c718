from .record import Array, Draw, Operand, Setup, Shape, define, np
from .Sigmoid import logistic


def _lstm_units(draw: Draw, shape: Shape) -> Setup:
    gates = Operand((shape[0], shape[1], 4 * shape[2]))
    return Setup(inputs=[gates, Operand(shape[:2], "label")], tops=2)


@define("LSTMUnit", "", _lstm_units, axes=(3, 3), composes=False, first_side=1)
def lstm_unit(cell: Array, gates: Array, going_on: Array) -> Array:
    admit, keep, show, new = np.split(gates, 4, gates.ndim - 1)
    cell = going_on[..., None] * logistic(keep) * cell + logistic(admit) * np.tanh(new)
    return [cell, logistic(show) * np.tanh(cell)]
