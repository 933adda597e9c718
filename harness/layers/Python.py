from .record import define

define("Python", "python_param", role="python")
