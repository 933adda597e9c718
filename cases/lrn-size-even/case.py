"""LRN's window is centred on each value, so its size is odd."""

from caffe_faults import Fault, Recorded, SetField, Source, guessed
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, layer


def edits(job):
    even = (each for each in job.of_type("LRN") if not each.lrn_param.local_size % 2)
    yield [SetField(each, "lrn_param.local_size", each.lrn_param.local_size + 1) for each in even]


fault = Fault(
    id="lrn-size-even",
    title="An LRN's local_size is even",
    family="shapes",
    source=Source("the check in LRNLayer::LayerSetUp, src/caffe/layers/lrn_layer.cpp"),
    record=Recorded("even lrn"),
    edits=guessed(edits),
)


@fault.case(trigger=dict(size=2), fixes={"whole-window": dict(size=5)})
def radius(job, size):
    norm = layer("norm", "LRN", "conv1", body=f"lrn_param {{ local_size: {size} alpha: 0.0001 }}")
    hidden = conv("conv1", "data") + norm
    tiny.learn(job, tiny.classifier(hidden=hidden, score=dense("score", "norm")))
