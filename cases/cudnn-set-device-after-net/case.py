"""A cuDNN handle belongs to the GPU that was current when its layer was set up."""

from caffe_faults import Fault, Need, Recorded, Source, needs
from caffe_faults.nets.layers import conv, inputs
from caffe_faults.targets.gpu import visible_devices

fault = Fault(
    id="cudnn-set-device-after-net",
    title="set_device() comes after the net was made, in a cuDNN build",
    family="gpu",
    source=Source("https://github.com/BVLC/caffe/issues/1700", fix_confirmed=True),
    record=Recorded("device after net"),
)

two_gpus = Need(
    "two GPUs",
    lambda target: target.gpu.count > 1 or target.gpu.evidence == "emulated-gpu",
    "use a machine that has two, or --caffe emulated-cudnn",
)


@fault.case(
    trigger=dict(device_first=False),
    fixes={"device-first": dict(device_first=True)},
    needs=[needs.cudnn_engine, two_gpus],
    devices=["gpu"],
)
def second_gpu(job, device_first):
    job.net(inputs(data=(1, 1, 1, 2)), conv("out", "data", 1, 1, more="weight_filler { value: 2 }"))
    steps = ['net = caffe.Net("net.prototxt", caffe.TEST)', "caffe.set_device(1)"]
    first, second = steps[::-1] if device_first else steps
    script = f"""
        {first}
        {second}
        net.blobs["data"].data.flat = [1, 2]
        report(out=net.forward()["out"].ravel())
    """
    # A run is given one GPU unless it asks for more.
    both = ",".join(visible_devices(2)) if job.target.gpu.evidence == "gpu" else "0,1"
    run = job.python(script, env={"CUDA_VISIBLE_DEVICES": both, "EMULATED_CUDA_DEVICES": "2"})
    job.expect_close(run["out"], [2, 4], "the output")
