from .record import define

define(
    "WindowData",
    "window_data_param",
    role="data",
    reads="image list",
    scannable=False,
    prefetches=True,
)
