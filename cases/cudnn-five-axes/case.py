"""Caffe's own layers take any number of axes. Those that it gives to cuDNN take images only.

So a net for video or volumes that runs on one build stops on the next, in either mode.
"""

from caffe_faults import Fault, Met, Recorded, Source, needs
from caffe_faults.nets.layers import conv, inputs, layer

ACTIVATIONS = ("ReLU", "Sigmoid", "TanH")


def condition(scene):
    for each in scene.of_type("Convolution", "Deconvolution"):
        own, shape = each.convolution_param, scene.input_shape(each)
        is_dilated = max(getattr(own, "dilation", ()), default=1) > 1  # so never cuDNN's
        spatial = len(shape[getattr(own, "axis", 1) :][1:])
        if scene.on_cudnn(each, "convolution_param") and spatial != 2 and not is_dilated:
            yield Met(each, "convolution_param.engine")
    for each in scene.of_type(*ACTIVATIONS):
        settings = f"{each.type.lower()}_param"
        if scene.on_cudnn(each, settings) and len(scene.input_shape(each)) > 4:
            yield Met(each, f"{settings}.engine")


fault = Fault(
    id="cudnn-five-axes",
    title="A net for video or volumes reaches a cuDNN layer",
    family="gpu",
    source=Source("https://github.com/facebookarchive/C3D/issues/248"),
    record=Recorded("cudnn five axes"),
    needs=[needs.cudnn_engine],
    condition=condition,
)

LAYERS = {
    "convolution": lambda engine: conv(
        "out", "clip", 1, 1, more=f"weight_filler {{ value: 1 }} {engine}"
    ),
    "relu": lambda engine: layer("out", "ReLU", "clip", body=f"relu_param {{ {engine} }}"),
}


def clip_of_two_frames(job, kind, engine):
    job.net(inputs(clip=(1, 1, 2, 1, 2)), LAYERS[kind](engine))
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["clip"].data.flat = [1, 2, 3, 4]
        report(out=net.forward()["out"].ravel())
    """)
    job.expect_close(run["out"], [1, 2, 3, 4], "the output")


for kind in LAYERS:
    fault.case(
        variant=kind,
        trigger=dict(kind=kind, engine=""),
        fixes={"caffe-engine": dict(engine="engine: CAFFE")},
    )(clip_of_two_frames)
