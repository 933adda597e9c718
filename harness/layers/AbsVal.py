from .record import define_elementwise, np

define_elementwise("AbsVal")(lambda x: np.abs(x))
