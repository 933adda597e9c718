"""MVN's backward pass reads its own top, which a layer in place has by then overwritten."""

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source, in_place, needs
from caffe_faults.nets import gradients, tiny
from caffe_faults.nets.layers import conv, dense, layer

FALSE_GRADIENT = Silent("wrong-gradient", "The outputs are right, and MVN's gradient is not")


def condition(scene):
    for each in filter(in_place, scene.layers) if scene.trains else ():
        maker = scene.maker(each)
        if maker and maker.type == "MVN" and maker.mvn_param.normalize_variance:
            yield from [Met(each, "top")] if scene.learns_below(maker) else []


KEEP = """...
// A later layer may work in place on the top, so Backward gets a copy.
caffe_copy(temp_.count(), top_data, temp_.mutable_{}_diff());"""


def hunks(ending, device, call):
    file = f"src/caffe/layers/mvn_layer.{ending}"
    forward, backward = (f"MVNLayer<Dtype>::{way}_{device}" for way in ("Forward", "Backward"))
    yield Hunk(file, forward, f"{call}_div(..., top_data, ..., top_data);", KEEP.format(device))
    yield Hunk(
        file, backward, "const Dtype* top_data = top[0]", unless=[f"temp_.mutable_{device}_diff"]
    )
    first_use = f"{call}_mul(..., top_data, top_diff, bottom_diff);"
    yield Hunk(file, backward, first_use, f"top_data = temp_.{device}_diff();\n...")


PATCH = Patch(
    "MVN keeps a copy of its output for the backward pass.",
    *hunks("cpp", "cpu", "caffe"),
    *hunks("cu", "gpu", "caffe_gpu"),
    only_with=needs.layer("MVN"),
)
fault = Fault(
    id="in-place-after-mvn",
    title="A layer in place follows MVN",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/2015"),
    cause="MVN computes its gradient from its top, and keeps no copy of it as BatchNorm does.",
    fix="Give the layer after MVN a top of its own.",
    condition=condition,
    symptoms=[FALSE_GRADIENT],
    patch=PATCH,
)


@fault.case(trigger=dict(top="mvn"), fixes={"own-top": dict(top="active")})
def tanh(job, top):
    hidden = conv("conv1", "data") + layer("mvn", "MVN", "conv1") + layer("act", "TanH", "mvn", top)
    tiny.write(job, tiny.classifier(hidden=hidden, score=dense("score", top)))
    run = gradients.measured(job)
    if top == "mvn":
        axes = dict(axis=(2, 3), keepdims=True)
        x, y = gradients.arrays(run, "data", "conv1", "mvn")
        dx, dy = gradients.arrays(run, "diffs", "conv1", "mvn")
        from_overwritten = (dy - dy.mean(**axes) - y * (y * dy).mean(**axes)) / x.std(**axes)
        job.observe_close(FALSE_GRADIENT, dx, from_overwritten, "it is computed from TanH's output")
    gradients.expect_right(job, run)
