from .record import PICTURE, define

define(
    "DetectNetTransformation",
    "detectnet_groundtruth_param detectnet_augmentation_param transform_param",
    fork="NVCaffe",
    samples=[[("positive", PICTURE), ("box_table", (2, 1, 3, 16))]],
)
