from .record import define

define("Data", "data_param", role="data", reads="database", prefetches=True)
