"""Caffe's cuDNN convolution makes three streams and three cuDNN handles for each group.

A depthwise convolution has a group for each channel, so a MobileNet asks for some 15,000 handles.
Bilinear upsampling is such a deconvolution.
"""

from caffe_faults import Fault, Recorded, Source, needs
from caffe_faults.nets.layers import inputs, layer

GROUPS, LAYERS = 1024, 5
EMULATED_CARD_MIB = 4096

fault = Fault(
    id="gpu-cudnn-internal-error-groups",
    title="cuDNN fails while setting up depthwise convolutions",
    family="gpu",
    source=Source("https://github.com/shicai/MobileNet-Caffe/issues/3"),
    record=Recorded("many groups"),
)


def depthwise(job, kind, engine):
    if job.target.gpu.evidence == "gpu":
        job.require(needs.whole_card)
    else:
        job.note("The memory that an emulated cuDNN handle takes is a model")
    blobs = ["data", *(f"conv{n}" for n in range(LAYERS))]
    doubling = f"""convolution_param {{
        num_output: {GROUPS} group: {GROUPS} kernel_size: 1 weight_filler {{ value: 2 }}
        engine: {engine}
    }}"""
    layers = [layer(blobs[n + 1], kind, blobs[n], body=doubling) for n in range(LAYERS)]
    job.net(inputs(data=(1, GROUPS, 1, 1)), *layers)
    script = f"""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["data"].data.flat = range({GROUPS})
        report(output=net.forward()["{blobs[-1]}"].ravel())
    """
    run = job.python(script, env={"EMULATED_CUDA_MEMORY_MIB": str(EMULATED_CARD_MIB)})
    job.expect_close(run["output"], [n * 2**LAYERS for n in range(GROUPS)], "the output")


for variant, kind in {"depthwise": "Convolution", "upsampling": "Deconvolution"}.items():
    fault.case(
        variant=variant,
        trigger=dict(kind=kind, engine="DEFAULT"),
        fixes={"caffe-engine": dict(engine="CAFFE")},
        needs=[needs.cudnn_engine, needs.own_memory],
        devices=["gpu"],
    )(depthwise)
