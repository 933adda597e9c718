from .MultiBoxLoss import BOXES
from .record import define

define(
    "DetectionEvaluate",
    "detection_evaluate_param",
    fork="SSD",
    role="metric",
    samples=[[("detections", (1, 1, 10, 7)), BOXES]],
    known_by="evaluate_difficult_gt",
)
