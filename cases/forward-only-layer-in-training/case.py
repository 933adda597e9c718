"""Threshold and ArgMax have no gradient, and say so only when the first one is asked for."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, layer

fault = Fault(
    id="forward-only-layer-in-training",
    title="A layer with no gradient lies between weights and the loss",
    family="wiring",
    source=Source("ThresholdLayer::Backward_cpu, include/caffe/layers/threshold_layer.hpp"),
    record=Recorded("forward only"),
)


@fault.case(trigger=dict(kind="Threshold"), fixes={"sigmoid": dict(kind="Sigmoid")})
def threshold(job, kind):
    hidden = conv("conv1", "data") + layer("binary", kind, "conv1")
    tiny.learn(job, tiny.classifier(hidden=hidden, score=dense("score", "binary")), **tiny.LONGER)
