from .record import define

define("DummyData", "dummy_data_param", role="filler")
