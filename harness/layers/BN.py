from .record import define

define("BN", "bn_param", fork="SegNet", batch_statistics=lambda own, training: training)
