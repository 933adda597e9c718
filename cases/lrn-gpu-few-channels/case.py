"""LRN's kernel assumes that there are enough channels to fill half its window.

With fewer, it also writes scales for channels before the first, which are the previous sample's.
"""

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source
from caffe_faults.nets.layers import inputs, layer

NEIGHBOURS = Silent("next-sample", "On the GPU, a sample is normalised by the next sample's values")


def condition(scene):
    for lrn in scene.of_type("LRN") if scene.on_gpu else ():
        across = lrn.lrn_param.norm_region == lrn.lrn_param.ACROSS_CHANNELS
        if across and scene.input_shape(lrn)[1] < lrn.lrn_param.local_size // 2:
            yield Met(lrn, "lrn_param.local_size")


SKIP = "if (head < post_pad) { head = post_pad; }  // fewer channels than that\n..."
PATCH = Patch(
    "In both kernels, the last loop starts no earlier than the first channel.",
    *(
        Hunk(
            "src/caffe/layers/lrn_layer.cu",
            kernel,
            "while (head < channels + post_pad)",
            SKIP,
            unless=["head >= post_pad", "head - post_pad >= 0", "while (head < post_pad)"],
        )
        for kernel in ("LRNFillScale", "LRNComputeDiff")
    ),
)

fault = Fault(
    id="lrn-gpu-few-channels",
    title="LRN on the GPU has fewer channels than half its local_size",
    family="caffe-bugs",
    source=Source("the last loop of LRNFillScale, src/caffe/layers/lrn_layer.cu"),
    cause="The kernel writes outside each sample's own channels, and before the blob's start.",
    fix="Lower local_size to twice the channels plus 1, and lower alpha in the same ratio.",
    condition=condition,
    symptoms=[NEIGHBOURS],
    patch=PATCH,
)


@fault.case(trigger=dict(size=5), fixes={"smaller-window": dict(size=3)}, devices=["gpu"])
def one_channel(job, size):
    if size == 5 and job.target.gpu.evidence == "gpu":
        job.skip("on a physical GPU, two threads race for each scale: use --caffe emulated-gpu")
    settings = f"lrn_param {{ local_size: {size} alpha: {size} beta: 1 }}"
    job.net(inputs(data=(2, 1, 1, 1)), layer("out", "LRN", "data", body=settings))
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["data"].data.flat = [1, 2]
        report(out=net.forward()["out"].ravel())
    """)
    job.observe_close(NEIGHBOURS, run["out"], [1 / 5, 2 / 5], "the first takes the second's scale")
    job.expect_close(run["out"], [1 / 2, 2 / 5], "the output")
