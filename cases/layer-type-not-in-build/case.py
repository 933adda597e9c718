"""Layer types register themselves as the library loads. The net may name only those."""

from caffe_faults import Fault, Recorded, Source, general
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, layer

fault = Fault(
    id="layer-type-not-in-build",
    title="The net names a layer type that this build does not have",
    family="wiring",
    source=Source("https://github.com/BVLC/caffe/issues/4545"),
    record=Recorded("missing layer type"),
    edits=general("name"),
)


@fault.case(trigger=dict(kind="ReLU6"), fixes={"stock": dict(kind="ReLU")})
def relu6(job, kind):
    tiny.learn(
        job, tiny.classifier(hidden=conv("conv1", "data") + layer("act1", kind, "conv1", "conv1"))
    )
