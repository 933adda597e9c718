"""cuDNN refuses a convolution whose kernel is larger than its padded input.

Caffe's own divides towards zero, so with a stride it still makes one output, and the net runs.
"""

from caffe_faults import Fault, Recorded, Source, needs
from caffe_faults.nets.layers import conv, inputs

fault = Fault(
    id="cudnn-kernel-exceeds-input",
    title="A map shrinks below a convolution's kernel, in a cuDNN build",
    family="shapes",
    source=Source("https://github.com/BVLC/caffe/issues/3754"),
    record=Recorded("cudnn empty input"),
    needs=[needs.cudnn_engine],
)


def two_by_two(job, stride, pad):
    ones = "weight_filler { value: 1 } bias_term: false"
    job.net(inputs(data=(1, 1, 2, 2)), conv("out", "data", 1, 3, stride, pad, ones))
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["data"].data.flat = [1, 2, 3, 4]
        report(out=net.forward()["out"].ravel())
    """)
    job.expect_close(run["out"], [10] * (4 // stride**2), "the sum in each window")


for variant, stride in {"empty-output": 1, "overhang": 2}.items():
    fault.case(variant=variant, trigger=dict(stride=stride, pad=0), fixes={"padded": dict(pad=1)})(
        two_by_two
    )
