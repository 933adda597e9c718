"""A Datum holds one whole number as its label, so a Data layer's labels have a single axis."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import hdf5_feed, layer, lmdb_feed

fault = Fault(
    id="slice-of-single-label",
    title="A Data layer's label is sliced as if it held several",
    family="labels",
    source=Source("https://github.com/BVLC/caffe/issues/3721"),
    record=Recorded("single label sliced"),
)
TOPS = ("data", "both")
SLICE = layer("cut", "Slice", "both", ("label", "second"), "slice_param { slice_dim: 1 }")


@fault.case(
    trigger=dict(feed=lmdb_feed(tops=TOPS)), fixes={"hdf5": dict(feed=hdf5_feed(tops=TOPS))}
)
def two_labels(job, feed):
    images, labels = tiny.pictures()
    job.hdf5("train", data=tiny.scaled(images), both=np.stack([labels, labels % 2], 1))
    tiny.learn(job, tiny.classifier(feed + SLICE + layer("unused", "Silence", "second", ())))
