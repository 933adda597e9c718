from .record import define

define("Input", "input_param", role="input")
