"""PReLU's GPU backward pass sums through a buffer that keeps the size it had at set-up."""

from math import prod

from caffe_faults import Fault, Met, Recorded, Source, needs
from caffe_faults.nets.layers import inputs, layer

SIDE = 1024


def condition(scene):
    reshaped = scene.set_up_with and scene.on_gpu and scene.trains
    for prelu in scene.of_type("PReLU") if reshaped else ():
        if prod(scene.shapes[prelu.top[0]][1:]) > prod(scene.set_up_with[prelu.top[0]][1:]):
            yield Met(prelu)


fault = Fault(
    id="prelu-gpu-larger-pictures",
    title="PReLU overruns a buffer on the GPU after the net is reshaped to larger images",
    family="caffe-bugs",
    source=Source("backward_buff_ in PReLULayer::LayerSetUp, src/caffe/layers/prelu_layer.cpp"),
    record=Recorded("prelu overrun"),
    needs=[needs.layer("PReLU")],
    condition=condition,
)


@fault.case(trigger=dict(first=1), fixes={"largest-first": dict(first=SIDE)}, devices=["gpu"])
def reshaped(job, first):
    job.net(
        "force_backward: true\n", inputs(data=(1, 1, first, first)), layer("out", "PReLU", "data")
    )
    run = job.python(f"""
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        net.blobs["data"].reshape(1, 1, {SIDE}, {SIDE})
        net.blobs["data"].data[...] = -1
        net.forward()
        net.blobs["out"].diff[...] = 1
        net.backward()
        report(gradient=net.params["out"][0].diff)
    """)
    job.expect_close(run["gradient"], [-(SIDE**2)], "the slope's gradient")
