"""Pooling rounds its size up, and drops a last window that is outside only if there is padding."""

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, pool

EMPTY_WINDOW = Silent("empty-window", "An extra row and column hold -3.4e38, or NaN for AVE")


def condition(scene):
    for layer in scene.of_type("Pooling"):
        p = layer.pooling_param
        if p.pad or p.pad_h or p.pad_w or p.global_pooling or getattr(p, "round_mode", 0):
            continue
        kernel = p.kernel_h or p.kernel_size, p.kernel_w or p.kernel_size
        stride = p.stride_h or p.stride, p.stride_w or p.stride
        sides = zip(scene.input_shape(layer)[2:], kernel, stride, strict=False)
        if any(s > k and -(-(side - k) // s) * s >= side for side, k, s in sides):
            yield Met(layer, "pooling_param")


PLACE = "src/caffe/layers/pooling_layer.cpp", "PoolingLayer<...>::Reshape"
PATCH = Patch(
    "The empty window is dropped, as it is with padding.",
    Hunk(*PLACE, "if ((pooled_height_ - 1) * stride_h_ >= height_ + pad_h_)"),
    Hunk(
        *PLACE,
        "if (pad_h_ || pad_w_)",
        "if (pad_h_ || pad_w_ || stride_h_ > kernel_h_ || stride_w_ > kernel_w_)",
    ),
    caution="such a layer's output loses a row or column, so later weights may no longer fit.",
)

fault = Fault(
    id="pooling-stride-above-kernel",
    title="Pooling with a stride above its kernel gets a window outside the image",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/6942"),
    cause="The output size is rounded up, so the last window starts past the edge and is empty.",
    fix="Make the kernel as large as the stride, or set round_mode: FLOOR where Caffe has it.",
    condition=condition,
    symptoms=[EMPTY_WINDOW],
    patch=PATCH,
)


@fault.case(trigger=dict(kernel=1), fixes={"kernel-2": dict(kernel=2)})
def every_other_pixel(job, kernel):
    hidden = conv("conv1", "data", pad=1) + pool("pool1", "conv1", kernel, stride=2)
    tiny.write(job, tiny.classifier(hidden=hidden, score=dense("score", "pool1")))
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.forward()
        report(maps=net.blobs["conv1"].data, pooled=net.blobs["pool1"].data)
    """)
    maps, pooled = np.array(run["maps"]), np.array(run["pooled"])
    outside = pooled.shape[2] == 5 and (pooled[:, :, 4] < -3e38).all()
    job.observe(EMPTY_WINDOW, outside, "8 rows become 5, and the last is -3.4e38")
    windows = maps.reshape(6, 4, 4, 2, 4, 2)[:, :, :, :kernel, :, :kernel]
    job.expect_close(pooled, windows.max((3, 5)), "the pooled maps")
