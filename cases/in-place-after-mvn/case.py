"""MVN's backward pass reads its own top, which a layer in place has by then overwritten."""

from caffe_faults import Fault, Met, Silent, Source, in_place
from caffe_faults.nets import gradients, tiny
from caffe_faults.nets.layers import conv, dense, layer

FALSE_GRADIENT = Silent("wrong-gradient", "The outputs are right, and MVN's gradient is not")


def condition(scene):
    for each in filter(in_place, scene.layers) if scene.trains else ():
        maker = scene.maker(each)
        if maker and maker.type == "MVN" and maker.mvn_param.normalize_variance:
            yield from [Met(each, "top")] if scene.learns_below(maker) else []


fault = Fault(
    id="in-place-after-mvn",
    title="A layer in place follows MVN",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/2015"),
    cause="MVN computes its gradient from its top, and keeps no copy of it as BatchNorm does.",
    fix="Give the layer after MVN a top of its own.",
    condition=condition,
    symptoms=[FALSE_GRADIENT],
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
