from .record import define_elementwise, np

define_elementwise("BNLL")(lambda x: np.logaddexp(0, x))
