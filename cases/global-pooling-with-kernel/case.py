"""global_pooling takes the kernel from its input, so it refuses the geometry that it replaces."""

from caffe_faults import Fault, Recorded, SetField, Source, guessed
from caffe_faults.nets import logged, tiny
from caffe_faults.nets.layers import conv, dense, layer


def edits(job):
    window = ("kernel_size", "kernel_h", "kernel_w", "stride", "pad")
    yield [SetField(job.layer, f"pooling_param.{field}", None) for field in window]


fault = Fault(
    id="global-pooling-with-kernel",
    title="A kernel size or stride is left beside global_pooling",
    family="shapes",
    source=Source("the checks in pooling_layer.cpp"),
    record=Recorded("global pooling"),
    edits=guessed(edits),
)


@fault.case(trigger=dict(left="kernel_size: 6"), fixes={"removed": dict(left="")}, variant="kernel")
@fault.case(trigger=dict(left="stride: 2"), fixes={"removed": dict(left="")}, variant="stride")
def switched(job, left):
    body = f"pooling_param {{ pool: AVE global_pooling: true {left} }}"
    hidden = conv("conv1", "data") + layer("pool1", "Pooling", "conv1", body=body)
    run = tiny.learn(job, tiny.classifier(hidden=hidden, score=dense("score", "pool1")))
    job.expect_close(logged.shape(run, "pool1")[2:], (1, 1), "the pooled size")
