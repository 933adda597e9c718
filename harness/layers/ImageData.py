from .record import define_reader

define_reader("ImageData", "image_data_param", reads="image list")
