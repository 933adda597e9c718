"""A layer with no include rule is in every phase, and two layers cannot make the same blob."""

from caffe_faults import Fault, Recorded, Source, general
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import lmdb_feed

fault = Fault(
    id="two-layers-same-top",
    title="Two layers produce the same blob",
    family="wiring",
    source=Source("https://github.com/NVIDIA/DIGITS/issues/2196"),
    record=Recorded("same top"),
    edits=general("phase"),
)


@fault.case(
    trigger=dict(feeds=lmdb_feed() + lmdb_feed("val_lmdb", name="feed_val")),
    fixes={"phases": dict(feeds=tiny.TWO_FEEDS)},
)
def data_layers(job, feeds):
    tiny.expect_validation(job, tiny.learn(job, tiny.classifier(feeds), **tiny.VALIDATE))
