"""With as much padding as its kernel, a pooling's first window would hold none of the image."""

from caffe_faults import Fault, Recorded, SetField, Source, guessed
from caffe_faults.nets import logged, tiny
from caffe_faults.nets.layers import conv, dense, pool


def edits(job):
    if job.layer:
        yield SetField(job.layer, "pooling_param.pad", job.layer.pooling_param.kernel_size // 2)


fault = Fault(
    id="pooling-pad-not-below-kernel",
    title="A pooling's pad is as large as its kernel",
    family="shapes",
    source=Source("the check in PoolingLayer::LayerSetUp, src/caffe/layers/pooling_layer.cpp"),
    record=Recorded("pooling pad"),
    edits=guessed(edits),
)


@fault.case(trigger=dict(pad=3), fixes={"half": dict(pad=1)})
def same_size(job, pad):
    hidden = conv("conv1", "data") + pool("pool1", "conv1", 3, 1, pad, "AVE")
    run = tiny.learn(job, tiny.classifier(hidden=hidden, score=dense("score", "pool1")))
    job.expect_close(logged.shape(run, "pool1"), [6, 4, 6, 6], "the pooled shape")
