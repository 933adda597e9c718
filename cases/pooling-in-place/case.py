"""Average pooling clears its top before it sums, and in place that is the start of its input."""

from caffe_faults import Fault, Recorded, Sign, Silent, Source, echoed_layer
from caffe_faults.nets import gradients, tiny
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import conv, dense, layer
from caffe_faults.observed.job import InPlaceHarm

SAME_BLOB = echoed_layer("Pooling", in_place=True)
ERASED = Silent(
    "wrong-output",
    "Training runs, with wrong pooled values and wrong gradients",
    context=[SAME_BLOB],
)

fault = Fault(
    id="pooling-in-place",
    title="A pooling layer's top is its own bottom",
    family="wiring",
    source=Source("https://github.com/NVIDIA/caffe/issues/230"),
    record=Recorded("pooling in place"),
    culprit=SAME_BLOB,
    symptoms=[ERASED],
    signs=[Sign(InPlaceHarm, lambda harm: harm.layer.type == "Pooling")],
)


# On a GPU the kernel's threads race for the blob, so there is no one result to expect.
@fault.case(trigger=dict(top="conv1"), fixes={"own-top": dict(top="pool1")}, devices=["cpu"])
def average(job, top):
    settings = "pooling_param { pool: AVE kernel_size: 2 stride: 2 }"
    hidden = conv("conv1", "data") + layer("pool1", "Pooling", "conv1", top, settings)
    tiny.write(job, tiny.classifier(hidden=hidden, score=dense("score", top)))
    run = job.python(f"""
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        measure.fill_weights(net)
        net.forward(end="conv1")
        report(maps=net.blobs["conv1"].data)
        net.forward()
        report(pooled=net.blobs["{top}"].data)
        report(error=measure.gradient_error(net, "conv1"))
    """)
    is_possible = np.abs(run["pooled"]).max() <= np.abs(run["maps"]).max()  # as an average
    job.observe(ERASED, not is_possible, "the maps hold what a new buffer had in it")
    erased = not np.any(run["pooled"][0][0]) and run["error"] > 0.5
    job.observe(ERASED, erased, f"the first map is 0, and the gradient is {run['error']:.0%} off")
    job.expect_close(run["pooled"], np.reshape(run["maps"], (6, 4, 3, 2, 3, 2)).mean((3, 5)), top)
    gradients.expect_right(job, run, within=0.02)
