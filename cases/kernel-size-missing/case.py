"""A kernel has no default size, and kernel_h goes only with kernel_w."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import logged, tiny
from caffe_faults.nets.layers import XAVIER, dense, layer

fault = Fault(
    id="kernel-size-missing",
    title="A convolution or a pooling has no kernel size",
    family="shapes",
    source=Source("the checks in the LayerSetUp of BaseConvolutionLayer and PoolingLayer"),
    record=Recorded("no kernel"),
)
CONVOLUTION = dict(kind="Convolution", block=f"convolution_param {{ num_output: 3 {XAVIER}")


@fault.case(
    trigger=dict(kernel=""),
    fixes={"kernel-size": dict(kernel="kernel_size: 3")},
    variants={
        "convolution": CONVOLUTION,
        "one-side": dict(CONVOLUTION, kernel="kernel_h: 3"),
        "pooling": dict(kind="Pooling", block="pooling_param { pool: AVE"),
    },
)
def train(job, kind, block, kernel):
    hidden = layer("window", kind, "data", body=f"{block} {kernel} }}")
    run = tiny.learn(job, tiny.classifier(hidden=hidden, score=dense("score", "window")))
    job.expect_close(logged.shape(run, "window"), [6, 3, 6, 6], "the layer's shape")
