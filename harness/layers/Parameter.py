from .record import define

define("Parameter", "parameter_param", role="weights")
