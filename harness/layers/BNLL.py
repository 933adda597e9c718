from .record import define, np

define("BNLL")(lambda x: np.logaddexp(0, x))
