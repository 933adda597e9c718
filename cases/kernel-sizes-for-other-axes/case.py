"""kernel_size is given once for all the spatial axes, or once for each that the input has."""

from caffe_faults import Fault, Recorded, SetField, Source, guessed, needs
from caffe_faults.nets import logged, tiny
from caffe_faults.nets.layers import XAVIER, conv


def edits(job):
    sizes = set(job.layer.convolution_param.kernel_size) if job.layer else ()
    if len(sizes) == 1:
        yield SetField(job.layer, "convolution_param.kernel_size", [*sizes])


fault = Fault(
    id="kernel-sizes-for-other-axes",
    title="A convolution has more kernel sizes than its input has spatial axes",
    family="shapes",
    source=Source("https://github.com/BVLC/caffe/issues/3157"),
    record=Recorded("other spatial axes"),
    needs=[needs.field("ConvolutionParameter.force_nd_im2col")],
    edits=guessed(edits),
)


@fault.case(trigger=dict(more=2), fixes={"once": dict(more=0), "each-axis": dict(more=1)})
def volume_kernel(job, more):
    hidden = conv("conv1", "data", more="kernel_size: 3 " * more + XAVIER)
    run = tiny.learn(job, tiny.classifier(hidden=hidden))
    job.expect_close(logged.shape(run, "conv1"), [6, 4, 6, 6], "the layer's shape")
