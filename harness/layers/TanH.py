from .record import define, np

define("TanH", "tanh_param", in_place=True)(lambda x: np.tanh(x))
