from .record import define

define("ImageData", "image_data_param", role="data", reads="image list", prefetches=True)
