from .record import define

# Of 12 prior boxes and 3 classes, in 2 images.
OFFSETS, SCORES, PRIORS = ("data", (2, 48)), (2, 36), ("priors", (1, 2, 48))
BOXES = ("boxes", (1, 1, 5, 8))
define(
    "MultiBoxLoss",
    "multibox_loss_param",
    fork="SSD",
    role="loss",
    samples=[[OFFSETS, ("data", SCORES), PRIORS, BOXES]],
    sample_values=dict(num_classes=(3, 1)),
    known_by="loc_loss_type",
)
