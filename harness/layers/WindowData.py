from .record import define_reader

define_reader("WindowData", "window_data_param", reads="image list", scannable=False)
