"""PReLU's GPU backward pass sums through a buffer that keeps the size it had at set-up."""

from math import prod

from caffe_faults import Fault, Hunk, Met, Patch, Recorded, Source, needs
from caffe_faults.nets.layers import inputs, layer

SIDE = 1024


def condition(scene):
    reshaped = scene.set_up_with and scene.on_gpu and scene.trains
    for prelu in scene.of_type("PReLU") if reshaped else ():
        if prod(scene.shapes[prelu.top[0]][1:]) > prod(scene.set_up_with[prelu.top[0]][1:]):
            yield Met(prelu)


FILE = "src/caffe/layers/prelu_layer.cpp"
RESIZE = """...
if (multiplier_.count() != bottom[0]->count(1)) {
  multiplier_.Reshape(vector<int>(1, bottom[0]->count(1)));
  backward_buff_.ReshapeLike(multiplier_);
  caffe_set(multiplier_.count(), Dtype(1), multiplier_.mutable_cpu_data());
}"""
PATCH = Patch(
    "Reshape sizes the two buffers again.",
    Hunk(FILE, "PReLULayer<Dtype>::LayerSetUp", "backward_buff_.Reshape(... count(1)));"),
    Hunk(FILE, "PReLULayer<Dtype>::LayerSetUp", "multiplier_.Reshape(... count(1)));"),
    Hunk(
        FILE,
        "PReLULayer<Dtype>::Reshape",
        "top[0]->ReshapeLike(*bottom[0]);",
        RESIZE,
        unless=["backward_buff_"],
    ),
    only_with=needs.layer("PReLU"),
)

fault = Fault(
    id="prelu-gpu-larger-pictures",
    title="PReLU overruns a buffer on the GPU after the net is reshaped to larger images",
    family="caffe-bugs",
    source=Source("backward_buff_ in PReLULayer::LayerSetUp, src/caffe/layers/prelu_layer.cpp"),
    record=Recorded("prelu overrun"),
    needs=[needs.layer("PReLU")],
    condition=condition,
    patch=PATCH,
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
