"""num_output defaults to 0, which only a convolution refuses."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import XAVIER, conv, dense, layer

fault = Fault(
    id="num-output-missing",
    title="A Convolution or InnerProduct layer has no num_output",
    family="shapes",
    source=Source("the LayerSetUp of BaseConvolutionLayer and InnerProductLayer"),
    record=Recorded("no num_output"),
)
SIZED = dict(hidden=conv("conv1", "data"), score=dense("score", "conv1"))
OTHER_BLOCK = f"convolution_param {{ num_output: 3 {XAVIER} }}"


@fault.case(
    trigger={},
    fixes={"sized": SIZED},
    variants={
        "convolution": dict(hidden=SIZED["hidden"].replace("num_output: 4 ", "")),
        "other-block": dict(score=layer("score", "InnerProduct", "conv1", body=OTHER_BLOCK)),
    },
)
def train(job, **parts):
    tiny.learn(job, tiny.classifier(**parts))
