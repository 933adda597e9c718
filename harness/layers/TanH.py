from .record import define_elementwise, np

define_elementwise("TanH", "tanh_param", in_place=True)(lambda x: np.tanh(x))
