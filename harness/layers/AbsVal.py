from .record import define, np

define("AbsVal")(lambda x: np.abs(x))
