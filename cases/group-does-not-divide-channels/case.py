"""A grouped convolution splits both its inputs and its outputs into equal parts."""

from math import gcd

from caffe_faults import Fault, Recorded, SetField, Source, guessed
from caffe_faults.nets import logged, tiny
from caffe_faults.nets.layers import XAVIER, conv, dense


def edits(job):
    if job.layer and (shape := job.shapes.get(job.layer.bottom[0])):
        own = job.layer.convolution_param
        yield SetField(
            job.layer, "convolution_param.group", gcd(own.group, own.num_output, shape[1])
        )


fault = Fault(
    id="group-does-not-divide-channels",
    title="A convolution's group does not divide its channels",
    family="shapes",
    source=Source(
        "the checks in BaseConvolutionLayer::LayerSetUp, src/caffe/layers/base_conv_layer.cpp"
    ),
    record=Recorded("uneven groups"),
    edits=guessed(edits),
)


@fault.case(
    trigger=dict(channels=4, outputs=4),
    fixes={"even": dict(channels=4, outputs=4)},
    variants={"inputs": dict(channels=5), "outputs": dict(outputs=5)},
)
def grouped(job, channels, outputs):
    hidden = conv("conv1", "data", channels) + conv(
        "conv2", "conv1", outputs, more=f"group: 2 {XAVIER}"
    )
    run = tiny.learn(job, tiny.classifier(hidden=hidden, score=dense("score", "conv2")))
    sizes = [logged.shape(run, name)[1] for name in ("conv1", "conv2")]
    job.expect(not any(size % 2 for size in sizes), f"2 groups ran on {sizes} channels")
