"""With legacy_version, the kernel leaves the inputs' difference out of unlike pairs' gradient."""

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import inputs, layer

CONSTANT = Silent(
    "wrong-gradient", "On the GPU, every element of a dissimilar pair is pushed equally"
)


def condition(scene):
    for loss in scene.of_type("ContrastiveLoss") if scene.trains and scene.on_gpu else ():
        if getattr(loss.contrastive_loss_param, "legacy_version", False):
            yield Met(loss, "contrastive_loss_param.legacy_version")


FILE = "src/caffe/layers/contrastive_loss_layer.cu"
PATCH = Patch(
    "The kernel multiplies by the inputs' difference, as the CPU code does.",
    Hunk(FILE, "CLLBackward", "beta = -alpha;", "beta = -alpha * diff[i];"),
    Hunk(FILE, "CLLBackward", "bottom_diff[i] = beta;"),
    only_with=needs.field("ContrastiveLossParameter.legacy_version"),
)

fault = Fault(
    id="contrastive-legacy-gpu-gradient",
    title="ContrastiveLoss with legacy_version has a wrong gradient on the GPU",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/7100"),
    cause="For unlike pairs, the kernel does not multiply by the difference of the inputs.",
    fix="Remove legacy_version, which also makes it the loss of the paper, or train on the CPU.",
    needs=[needs.field("ContrastiveLossParameter.legacy_version")],
    condition=condition,
    symptoms=[CONSTANT],
    patch=PATCH,
)


@fault.case(
    trigger=dict(legacy="true"), fixes={"current-form": dict(legacy="false")}, devices=["gpu"]
)
def unlike_pair(job, legacy):
    settings = f"contrastive_loss_param {{ legacy_version: {legacy} }}"
    loss = layer("loss", "ContrastiveLoss", ("a", "b", "alike"), body=settings)
    job.net("force_backward: true\n", inputs(a=(1, 2), b=(1, 2), alike=(1,)), loss)
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        net.blobs["a"].data[...] = [0.3, -0.4]
        net.forward()
        net.backward()
        report(gradient=net.blobs["a"].diff)
    """)
    job.observe_close(CONSTANT, run["gradient"], [[-1, -1]], "the gradient is -1 everywhere")
    # At half the margin's distance, both forms of the loss have this gradient.
    job.expect_close(run["gradient"], -np.array([[0.3, -0.4]]), "the gradient", 1e-3)
