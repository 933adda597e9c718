from functools import partial
from math import prod

from .InnerProduct import inner_product
from .record import Array, Draw, Forward, Operand, Setup, Shape, Value, define, np, weight


def _setups(draw: Draw, shape: Shape, gates: int, states: int) -> Setup:
    size, has_static, exposed = draw.between(1, 3), draw.maybe(3), draw.maybe(4)
    static = Operand((shape[1], *draw.pick((2,), (1, 2), (2, 1, 1))))
    inputs = [Operand(shape[:2], "going-on"), *[static] * has_static]
    inputs += [Operand((1, shape[1], size), graded=False)] * states * exposed
    weights = [weight(gates * size, prod(shape[2:])), weight(gates * size)]
    weights += [*[weight(gates * size, 2)] * has_static, weight(gates * size, size)]
    weights += [weight(size, size), weight(size)] * (gates == 1)
    settings = {"num_output": size} | ({"expose_hidden": True} if exposed else {})
    # The number of steps is fixed at set-up.
    context = {"has_static": has_static, "states": states * exposed, "steps": shape[0]}
    return Setup(settings, inputs, weights, 1 + states * exposed, 1, context)


def unrolled(blobs: tuple[Array, ...], has_static: bool, states: int) -> tuple[Value, ...]:
    """Each step's term from the inputs, the flags, the first states, and the other weights."""
    x, going_on, *rest = blobs
    first = rest[has_static : has_static + states]
    w, b, *others = rest[has_static + states :]
    terms = inner_product(x, w, b, axis=2)
    if has_static:
        terms = terms + inner_product(rest[0], others.pop(0))
    zeros = np.zeros((1, x.shape[1], others[0].shape[1]))
    return terms, going_on, first or [zeros, zeros], others


def define_recurrent(type: str, **sizes: Value) -> Forward:
    return define(type, "recurrent_param", partial(_setups, **sizes), axes=(3, 5), recurrent=True)


@define_recurrent("RNN", gates=1, states=1)
def rnn(*blobs: Array, has_static: bool, states: int, steps: int, **_: Value) -> Array:
    terms, going_on, (hidden, *_unused), (w, w_out, b_out) = unrolled(blobs, has_static, states)
    outputs = []
    for t in range(steps):
        hidden = np.tanh(terms[t] + inner_product(going_on[t][:, None] * hidden, w, axis=2))
        outputs.append(np.tanh(inner_product(hidden, w_out, b_out, axis=2)))
    return [np.concatenate(outputs), *[hidden][:states]]
