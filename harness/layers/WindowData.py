from .record import define

define("WindowData", "window_data_param", role="data", reads="window list", prefetches=True)
