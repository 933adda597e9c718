"""A loss takes the scores first and the labels second, and has no gradient for the second.

Where both have one shape, set-up cannot tell, and the first backward pass dies.
"""

from caffe_faults import Fault, Recorded, SetField, Source
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import hdf5_feed, layer

fault = Fault(
    id="loss-bottoms-swapped",
    title="A loss layer's second bottom comes from a layer that learns",
    family="wiring",
    source=Source(
        "the check in each loss layer's Backward, "
        "such as src/caffe/layers/sigmoid_cross_entropy_loss_layer.cpp"
    ),
    record=Recorded("gradient of labels"),
    edits=lambda job: [SetField(job.layer, "bottom", job.layer.bottom[::-1])] if job.layer else [],
)


@fault.case(
    trigger=dict(bottoms=("label", "score")),
    fixes={"scores-first": dict(bottoms=("score", "label"))},
)
def several_labels(job, bottoms):
    images, labels = tiny.pictures()
    job.hdf5("train", data=tiny.scaled(images), label=np.eye(3)[labels])
    loss = layer("loss", "SigmoidCrossEntropyLoss", bottoms)
    tiny.learn(job, tiny.classifier(hdf5_feed(), loss=loss))
