"""In place, ReLU tells which inputs were negative by the sign of its outputs."""

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source, in_place
from caffe_faults.nets import gradients, tiny
from caffe_faults.nets.layers import conv, dense, layer

ALL_POSITIVE = Silent("wrong-gradient", "Negative inputs get the gradient of positive ones")


def condition(scene):
    for relu in scene.of_type("ReLU") if scene.trains else ():
        if in_place(relu) and relu.relu_param.negative_slope < 0 and scene.learns_below(relu):
            yield Met(relu, "top")


SLOPE = "negative_slope = this->layer_param_.relu_param().negative_slope();"
IF_HIDDEN = "...\nif (top[0] == bottom[0] && negative_slope < 0)\n  "
MEMBER = "...\n Blob<Dtype> input_copy_;  // for an output that hides the input's sign\n"


def hunks(ending, device):
    file = f"src/caffe/layers/relu_layer.{ending}"
    forward, backward = (f"ReLULayer<Dtype>::{way}_{device}" for way in ("Forward", "Backward"))
    yield Hunk(file, forward, SLOPE, f"{IF_HIDDEN}input_copy_.CopyFrom(*bottom[0], false, true);")
    yield Hunk(file, backward, "const Dtype* bottom_data = bottom[0]")
    yield Hunk(file, backward, SLOPE, f"{IF_HIDDEN}bottom_data = input_copy_.{device}_data();")


PATCH = Patch(
    "In place and with a slope below 0, ReLU keeps a copy of its input.",
    Hunk(
        "include/caffe/*.hpp", "class ReLULayer : public NeuronLayer<Dtype>", "protected:", MEMBER
    ),
    *hunks("cpp", "cpu"),
    *hunks("cu", "gpu"),
)
fault = Fault(
    id="relu-negative-slope-in-place",
    title="A ReLU in place has a negative negative_slope",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/2413"),
    cause="Its outputs are all positive, so the backward pass takes every input for positive.",
    fix="Give it a top of its own. A leaky ReLU's negative_slope is positive, such as 0.1.",
    condition=condition,
    symptoms=[ALL_POSITIVE],
    patch=PATCH,
)


@fault.case(trigger=dict(top="conv1"), fixes={"own-top": dict(top="active")})
def mirrored(job, top):
    relu = layer("relu", "ReLU", "conv1", top, "relu_param { negative_slope: -0.5 }")
    weighed = layer("copy", "Power", top)
    score = dense("score", "copy")
    tiny.write(job, tiny.classifier(hidden=conv("conv1", "data") + relu + weighed, score=score))
    run = gradients.measured(job)
    below, above = gradients.arrays(run, "diffs", "conv1", "copy")
    job.observe_close(ALL_POSITIVE, below, above, "the gradient passes through unchanged")
    gradients.expect_right(job, run)
