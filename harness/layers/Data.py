from .record import define

define("Data", "data_param", role="data", reads="database", datum="Datum", prefetches=True)
