from .record import MAP, define

_INPUTS = [("data", MAP), ("rois", (7, 5))]
define(
    "ROIPooling",
    "roi_pooling_param",
    fork="Faster R-CNN",
    labels=(1, "roi"),
    samples=[_INPUTS, [*_INPUTS, ("zero_one", (7, 2, 2, 3))]],  # deformable kinds take offsets
    sample_values=dict(pooled_w=(3, 1), output_dim=(3, 1)),
    known_by="spatial_scale",
)
