from .record import define_linear

define_linear("DepthwiseConvolution", "convolution_param", fork="MobileNet", has_units=True)
