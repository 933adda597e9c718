from .record import PICTURE, define

_VALUES = (
    dict.fromkeys(["img_size", "img_h", "img_w"], (16,))
    | dict.fromkeys(["min_size", "aspect_ratio", "step", "step_h", "step_w"], (2.0,))
    | dict(max_size=(5.0,), variance=([0.1, 0.15, 0.2, 0.25], [0.5]))
)
define(
    "PriorBox",
    "prior_box_param",
    fork="SSD",
    samples=[[("data", (2, 4, 2, 3)), ("data", PICTURE)]],
    sample_values=_VALUES,
    known_by="aspect_ratio",
)
