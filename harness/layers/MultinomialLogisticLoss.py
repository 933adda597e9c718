from .record import Array, define, np
from .scores import one_label_each


@define(
    "MultinomialLogisticLoss",
    "",
    one_label_each,
    axes=(2, 4),
    first="probability",
    role="loss",
    least_probability=1e-20,
    labels=(1, "class"),
    never_negative=True,
)
def multinomial_loss(x: Array, labels: Array) -> Array:
    return -np.mean(np.log(np.reshape(x, (len(x), -1))[np.arange(len(x)), labels.astype(int)]))
