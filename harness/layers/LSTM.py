from functools import partial
from typing import Any

from .InnerProduct import inner_product
from .LSTMUnit import lstm_unit
from .record import Array, define, np
from .RNN import recurrents, unrolled


@define(
    "LSTM", "recurrent_param", partial(recurrents, gates=4, states=2), axes=(3, 4), recurrent=True
)
def lstm(*blobs: Array, has_static: bool, states: int, steps: int, **_: Any) -> Array:
    terms, going_on, (hidden, cell), (w,) = unrolled(blobs, has_static, states)
    outputs = []
    for t in range(steps):
        gates = terms[t] + inner_product(going_on[t][:, None] * hidden, w, axis=2)
        cell, hidden = lstm_unit(cell, gates, going_on[t])
        outputs.append(hidden)
    return [np.concatenate(outputs), *[hidden, cell][:states]]
