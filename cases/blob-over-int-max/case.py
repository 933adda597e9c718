"""A blob counts its elements in an int. Reshape checks that before anything is allocated."""

from caffe_faults import Fault, Recorded, Sign, Source
from caffe_faults.nets.layers import conv, inputs
from caffe_faults.observed.data import OddRecord

fault = Fault(
    id="blob-over-int-max",
    title="A feature map has more than 2^31 elements",
    family="shapes",
    source=Source("https://github.com/twhui/LiteFlowNet/issues/29"),
    record=Recorded("huge blob"),
    upstream="BVLC/caffe a046c571c, which checks the count for overflow",
    signs=[
        Sign(OddRecord, lambda record: record.defect == "size", fix="Split it into several files.")
    ],
)


@fault.case(trigger=dict(size=4096), fixes={"tiles": dict(size=16)})
def wide_convolution(job, size):
    job.net(inputs(data=(1, 1, size, size)), conv("conv1", "data", 256, kernel=1))
    # Only a corner is computed, so a build with wider counts does not allocate 17 GB.
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        report(count=net.blobs["conv1"].count)
        measure.fill_weights(net)
        net.blobs["data"].reshape(1, 1, 4, 4)
        net.blobs["data"].data[...] = 2
        weights, bias = net.params["conv1"]
        report(seen=net.forward()["conv1"][0, :, 3, 3], right=2 * weights.data.ravel() + bias.data)
    """)
    job.expect(run["count"] == 256 * size * size, f"conv1 counts {run['count']} elements")
    job.expect_close(run["seen"], run["right"], "the convolution")
