from .record import Array, define_classifier, np
from .scores import one_label_each


@define_classifier(
    "MultinomialLogisticLoss",
    "",
    one_label_each,
    axes=(1, 4),
    first="probability",
    least_probability=1e-20,
)
def multinomial_loss(x: Array, labels: Array) -> Array:
    rows = np.reshape(x, (len(x), -1))
    return -np.mean(np.log(rows[np.arange(len(x)), labels.ravel().astype(int)]))
