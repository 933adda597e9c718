"""The text parser stops at the first field that this build's caffe.proto does not define."""

from caffe_faults import Fault, Need, Recorded, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, layer, pool

fault = Fault(
    id="fork-only-layer-param",
    title="The net uses a parameter that only another fork defines",
    family="wiring",
    source=Source("https://github.com/rbgirshick/py-faster-rcnn/issues/579"),
    record=Recorded("foreign field"),
    needs=[
        Need(
            "a Caffe without ROIPooling",
            lambda target: not target.schema.has_field("LayerParameter.roi_pooling_param"),
            "use --caffe conda",
        )
    ],
)

REGIONS = layer(
    "pool1", "ROIPooling", "conv1", body="roi_pooling_param { pooled_h: 3 pooled_w: 3 }"
)


@fault.case(trigger=dict(pooling=REGIONS), fixes={"stock": dict(pooling=pool("pool1", "conv1"))})
def roi_pooling(job, pooling):
    hidden = conv("conv1", "data") + pooling
    tiny.learn(job, tiny.classifier(hidden=hidden, score=dense("score", "pool1")))
