"""Within a channel, LRN is built from other layers, and the constant that they add is always 1."""

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source, needs
from caffe_faults.nets.layers import inputs, layer

AS_IF_1 = Silent("k-ignored", "The output is that of k: 1")


def condition(scene):
    for lrn in scene.of_type("LRN"):
        if lrn.lrn_param.norm_region == lrn.lrn_param.WITHIN_CHANNEL and lrn.lrn_param.k != 1:
            yield Met(lrn, "lrn_param.k")


PLACE = "src/caffe/layers/lrn_layer.cpp", "LRNLayer<...>::LayerSetUp"
PATCH = Patch(
    "The constant is k.",
    Hunk(*PLACE, "k_ = this->layer_param_.lrn_param().k();"),
    Hunk(*PLACE, "set_scale(alpha_)"),
    Hunk(*PLACE, "set_shift(Dtype(1))", "set_shift(k_)"),
    caution="a model that was trained while its k was ignored now needs k: 1.",
    only_with=needs.field("LRNParameter.k"),
)

fault = Fault(
    id="lrn-within-channel-ignores-k",
    title="LRN ignores k when it normalises within a channel",
    family="caffe-bugs",
    source=Source("the shift of 1 in LRNLayer::LayerSetUp, src/caffe/layers/lrn_layer.cpp"),
    cause="With norm_region: WITHIN_CHANNEL, k is never read.",
    fix="Remove k and divide alpha by it. The output is then k to the power of beta times larger.",
    needs=[needs.field("LRNParameter.k")],
    condition=condition,
    symptoms=[AS_IF_1],
    patch=PATCH,
)


@fault.case(
    trigger=dict(settings="k: 2 alpha: 1", factor=1),
    fixes={"in-alpha": dict(settings="alpha: 0.5", factor=0.5)},
)
def one_pixel(job, settings, factor):
    body = f"lrn_param {{ norm_region: WITHIN_CHANNEL local_size: 1 beta: 1 {settings} }}"
    job.net(inputs(data=(1, 1, 1, 1)), layer("out", "LRN", "data", body=body))
    run = job.python(f"""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["data"].data[...] = 2
        report(out=net.forward()["out"].item() * {factor})
    """)
    job.observe_close(AS_IF_1, run["out"], 2 / (1 + 4), "2 becomes 2 / (1 + 4)")
    job.expect_close(run["out"], 2 / (2 + 4), "the output")
