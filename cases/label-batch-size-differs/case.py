"""With images and labels in layers of their own, nothing ties the two batch sizes together."""

from caffe_faults import Fault, Recorded, SetField, Source, guessed
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import hdf5_feed, lmdb_feed


def edits(job):
    scores, labels = job.numbers or (0, 0)
    yield [
        SetField(each, f"{block}.batch_size", scores)
        for each in job.layers
        for block in ("data_param", "hdf5_data_param", "image_data_param")
        if labels and getattr(each, block).batch_size == labels
    ]


fault = Fault(
    id="label-batch-size-differs",
    title="A loss gets more or fewer labels than samples",
    family="labels",
    source=Source("https://github.com/BVLC/caffe/issues/4552"),
    record=Recorded("label batch"),
    edits=guessed(edits),
)


@fault.case(trigger=dict(batch=3), fixes={"same-batch": dict(batch=6)})
def two_sources(job, batch):
    feeds = lmdb_feed(tops="data") + hdf5_feed(batch=batch, tops="label", name="labels")
    tiny.learn(job, tiny.classifier(feeds))
