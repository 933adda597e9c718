"""Reshape's dims are absolute, and both phases share the layer but not the batch size."""

from caffe_faults import Fault, Recorded, SetField, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, dims, layer, lmdb_feed


def edits(job):
    if job.layer and max(job.layer.reshape_param.shape.dim[:1], default=0) > 0:
        yield SetField(
            job.layer, "reshape_param.shape.dim", [0, *job.layer.reshape_param.shape.dim[1:]]
        )


fault = Fault(
    id="reshape-with-fixed-batch",
    title="A Reshape layer has the batch size written into it",
    family="shapes",
    source=Source("the check in ReshapeLayer::Reshape, src/caffe/layers/reshape_layer.cpp"),
    record=Recorded("fixed reshape"),
    edits=edits,
)


@fault.case(trigger=dict(shape=(6, 144)), fixes={"relative": dict(shape=(0, -1))})
def smaller_test_batch(job, shape):
    feeds = lmdb_feed(phase="TRAIN") + lmdb_feed("val_lmdb", 3, phase="TEST", name="feed_val")
    rows = layer("rows", "Reshape", "conv1", body=f"reshape_param {{ shape {{ {dims(shape)} }} }}")
    net = tiny.classifier(feeds, conv("conv1", "data") + rows, dense("score", "rows"))
    tiny.expect_validation(job, tiny.learn(job, net, **tiny.VALIDATE))
