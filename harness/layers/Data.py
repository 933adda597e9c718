from .record import define_reader

define_reader("Data", "data_param", reads="database", datum="Datum")
