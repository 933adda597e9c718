"""BatchReindex picks samples by their place in the batch, as the first number of an ROI does.

Data that is prepared ahead often holds each image's number in the whole data set instead.
BatchReindex checks it. The kernels of ROI layers do not, and read outside their maps.
"""

from caffe_faults import Fault, Recorded, Sign, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import hdf5_feed, layer
from caffe_faults.observed.data import WrongLabel

fault = Fault(
    id="batch-index-out-of-range",
    title="An ROI or an index names an image that is not in its batch",
    family="labels",
    source=Source("BatchReindexLayer::check_batch_reindex, src/caffe/layers"),
    record=Recorded("batch index"),
    needs=[needs.layer("BatchReindex")],
    signs=[
        Sign(
            WrongLabel,
            lambda label: label.meaning == "picture",
            fix="Give the image's place in its batch, counted from 0, "
            "and not its number in the data.",
        )
    ],
)


@fault.case(trigger=dict(counted_to=1000), fixes={"within-the-batch": dict(counted_to=6)})
def numbered_over_the_data_set(job, counted_to):
    images, labels = tiny.pictures(count=12)
    index = np.arange(len(labels)) % counted_to
    feed = hdf5_feed(batch=6, tops=("stored", "label", "index"))
    job.hdf5("train", stored=tiny.scaled(images), label=labels, index=index)
    picked = layer("data", "BatchReindex", ("stored", "index"))
    tiny.learn(job, tiny.classifier(feed=feed + picked))
