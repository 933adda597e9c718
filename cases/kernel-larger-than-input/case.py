"""A convolution's output is (input + 2 pad - kernel) / stride + 1, which can be below 0."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import logged, tiny
from caffe_faults.nets.layers import conv, dense, pool

fault = Fault(
    id="kernel-larger-than-input",
    title="A layer's kernel is larger than its input",
    family="shapes",
    source=Source("the check in Blob::Reshape, src/caffe/blob.cpp"),
    record=Recorded("kernel over input"),
)


@fault.case(
    trigger=dict(size=8, kernel=5, pad=0),
    fixes={"pad": dict(pad=2), "smaller-kernel": dict(kernel=1), "larger-input": dict(size=24)},
)
def after_pooling(job, size, kernel, pad):
    job.lmdb("train_lmdb", *tiny.pictures(size=size))
    hidden = pool("pool1", "data", 4, 4, method="AVE") + conv("conv1", "pool1", 4, kernel, pad=pad)
    run = tiny.learn(job, tiny.classifier(hidden=hidden, score=dense("score", "conv1")))
    job.expect_close(logged.shape(run, "conv1"), [6, 4, 2, 2], "the convolution's shape")
