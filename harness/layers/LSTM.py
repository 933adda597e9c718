from .InnerProduct import inner_product
from .LSTMUnit import lstm_unit
from .record import Array, Value, np
from .RNN import define_recurrent, unrolled


@define_recurrent("LSTM", gates=4, states=2)
def lstm(*blobs: Array, has_static: bool, states: int, steps: int, **_: Value) -> Array:
    terms, going_on, (hidden, cell), (w,) = unrolled(blobs, has_static, states)
    outputs = []
    for t in range(steps):
        gates = terms[t] + inner_product(going_on[t][:, None] * hidden, w, axis=2)
        cell, hidden = lstm_unit(cell, gates, going_on[t])
        outputs.append(hidden)
    return [np.concatenate(outputs), *[hidden, cell][:states]]
