"""Flatten and Reshape copy nothing, so a layer in place on their top changes their bottom too."""

from caffe_faults import Fault, Met, Silent, Source, in_place
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, layer

CHANGED = Silent("changed-input", "Another layer reads the rectified values")


def condition(scene):
    for each in filter(in_place, scene.layers):
        view = scene.maker(each)
        while view and view.type in ("Flatten", "Reshape") and not in_place(view):
            others = [reader for reader in scene.readers(view) if reader is not view]
            # In training, an earlier reader may need the values again for its backward pass.
            if any(scene.trains or scene.is_before(each, other) for other in others):
                yield Met(each, "top")
                break
            view = scene.maker(view)


fault = Fault(
    id="in-place-after-flatten",
    title="A layer in place after Flatten or Reshape changes what another layer reads",
    family="caffe-bugs",
    source=Source("FlattenLayer::Forward_cpu, which shares its bottom's data. No report was found"),
    cause="The flattened blob is the same memory as the original, which another layer also takes.",
    fix="Give the layer after Flatten or Reshape a top of its own.",
    condition=condition,
    symptoms=[CHANGED],
)


@fault.case(trigger=dict(top="flat"), fixes={"own-top": dict(top="active")})
def two_branches(job, top):
    hidden = conv("conv1", "data") + layer("flat", "Flatten", "conv1")
    hidden += layer("relu", "ReLU", "flat", top) + layer("other", "Power", "conv1")
    score = dense("a", top) + dense("b", "other") + layer("score", "Eltwise", ("a", "b"))
    tiny.write(job, tiny.classifier(hidden=hidden, score=score))
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net._forward(0, list(net._layer_names).index("conv1"))
        report(made=net.blobs["conv1"].data)
        net.forward()
        report(read=net.blobs["other"].data)
    """)
    job.observe_close(CHANGED, run["read"], np.maximum(run["made"], 0), "it reads rectified values")
    job.expect_close(run["read"], run["made"], "what the other branch reads")
