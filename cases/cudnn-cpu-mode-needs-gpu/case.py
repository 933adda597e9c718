"""A cuDNN layer makes its streams and handles while it is set up, whatever the mode.

The case hides the GPUs, so it shows the same on a machine that has some.
"""

from caffe_faults import Fault, Recorded, Source, needs
from caffe_faults.nets.layers import conv, inputs, layer

fault = Fault(
    id="cudnn-cpu-mode-needs-gpu",
    title="A cuDNN build stops in CPU mode, on a machine with no usable GPU",
    family="gpu-set-up",
    source=Source("https://github.com/BVLC/caffe/issues/3317"),
    record=Recorded("cudnn in cpu mode"),
    needs=[needs.cudnn_engine],
)

LAYERS = {
    "convolution": lambda engine: conv(
        "out", "data", 1, 1, more=f"weight_filler {{ value: 1 }} {engine}"
    ),
    "relu": lambda engine: layer("out", "ReLU", "data", body=f"relu_param {{ {engine} }}"),
}


def no_gpu_in_sight(job, kind, engine):
    job.net(inputs(data=(1, 1, 1, 2)), LAYERS[kind](engine))
    script = """
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["data"].data.flat = [1, 2]
        report(out=net.forward()["out"].ravel())
    """
    # CPU mode is the default, and NVIDIA's set_mode_cpu() asks for a GPU itself.
    run = job.python(script, set_device=False, env={"CUDA_VISIBLE_DEVICES": ""})
    job.expect_close(run["out"], [1, 2], "the output")


for kind in LAYERS:
    fault.case(
        variant=kind,
        trigger=dict(kind=kind, engine=""),
        fixes={"caffe-engine": dict(engine="engine: CAFFE")},
        devices=["cpu"],
    )(no_gpu_in_sight)
