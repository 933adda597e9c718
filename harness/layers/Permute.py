from .record import define

define("Permute", "permute_param", fork="SSD", sample_values=dict(order=([0, 2, 3, 1], [1, 0])))
