from .record import Array, define_classifier, np
from .scores import one_label_each


@define_classifier(
    "MultinomialLogisticLoss",
    "",
    one_label_each,
    axes=(2, 4),
    first="probability",
    least_probability=1e-20,
)
def multinomial_loss(x: Array, labels: Array) -> Array:
    return -np.mean(np.log(np.reshape(x, (len(x), -1))[np.arange(len(x)), labels.astype(int)]))
