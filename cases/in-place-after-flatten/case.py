"""Flatten and Reshape copy nothing, so a layer in place on their top changes their bottom too."""

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source, in_place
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


FILE = "src/caffe/net.cpp"
RENAME = """// Flatten and Reshape share their bottom's data, so no layer may work in
// place on their top. Where one would, that top gets another name.
for (int i = 0; i < filtered_param.layer_size(); ++i) {
  LayerParameter* view = filtered_param.mutable_layer(i);
  if ((view->type() != "Flatten" && view->type() != "Reshape") ||
      view->top_size() != 1 || view->bottom_size() != 1 ||
      view->top(0) == view->bottom(0)) { continue; }
  for (int j = i + 1; j < filtered_param.layer_size(); ++j) {
    LayerParameter* reader = filtered_param.mutable_layer(j);
    int k = 0;
    while (k < reader->bottom_size() && reader->bottom(k) != view->top(0))
      ++k;
    if (k == reader->bottom_size()) { continue; }
    if (k < reader->top_size() && reader->top(k) == view->top(0)) {
      view->set_top(0, view->top(0) + "_" + view->name() + "_view");
      reader->set_bottom(k, view->top(0));
    }
    break;
  }
}
..."""
PATCH = Patch(
    "The net gives such a layer a blob of its own.",
    Hunk("src/caffe/layers/flatten_layer.cpp", "FlattenLayer<...>::Forward_cpu", "ShareData"),
    Hunk("src/caffe/proto/caffe.proto", "message NetParameter", "repeated LayerParameter layer ="),
    Hunk(FILE, "Net...::Init", "InsertSplits(filtered_param, &param);", RENAME),
)

fault = Fault(
    id="in-place-after-flatten",
    title="A layer in place after Flatten or Reshape changes what another layer reads",
    family="caffe-bugs",
    source=Source("FlattenLayer::Forward_cpu, which shares its bottom's data. No report was found"),
    cause="The flattened blob is the same memory as the original, which another layer also takes.",
    fix="Give the layer after Flatten or Reshape a top of its own.",
    condition=condition,
    symptoms=[CHANGED],
    patch=PATCH,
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
