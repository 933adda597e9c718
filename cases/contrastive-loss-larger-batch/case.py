"""ContrastiveLoss has no Reshape, so its buffers keep the size that they had at set-up."""

from caffe_faults import Fault, Hunk, Met, Patch, Recorded, Source, needs
from caffe_faults.nets.layers import inputs, layer

# Far enough past the buffers that the write leaves the heap.
PAIRS, WIDTH = 4096, 1024


def condition(scene):
    for loss in scene.of_type("ContrastiveLoss") if scene.set_up_with else ():
        if scene.input_shape(loss) != scene.set_up_with[loss.bottom[0]]:
            yield Met(loss)


RESHAPE = """...
virtual void Reshape(const vector<Blob<Dtype>*>& bottom,
    const vector<Blob<Dtype>*>& top) {
  LossLayer<Dtype>::Reshape(bottom, top);
  if (diff_.num() != bottom[0]->num() || diff_.count() != bottom[0]->count())
    LayerSetUp(bottom, top);  // which sizes the buffers
}"""
PATCH = Patch(
    "The layer gets a Reshape, which sizes its buffers again.",
    Hunk(
        "src/caffe/layers/contrastive_loss_layer.cpp",
        "ContrastiveLossLayer<Dtype>::LayerSetUp",
        "diff_.Reshape(bottom[0]->num(), bottom[0]->channels(), 1, 1);",
        unless=["blobs_"],
    ),
    Hunk(
        "include/caffe/*.hpp",
        "class ContrastiveLossLayer : public LossLayer<Dtype>",
        "void LayerSetUp(...);",
        RESHAPE,
        unless=["Reshape"],
    ),
    only_with=needs.layer("ContrastiveLoss"),
)

fault = Fault(
    id="contrastive-loss-larger-batch",
    title="ContrastiveLoss overruns its buffers after the net is reshaped",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/4835"),
    record=Recorded("contrastive overrun"),
    condition=condition,
    patch=PATCH,
)


@fault.case(trigger=dict(first=1), fixes={"set-up-so": dict(first=PAIRS)}, devices=["cpu"])
def reshaped(job, first):
    shapes = inputs(a=(first, WIDTH), b=(first, WIDTH), alike=(first,))
    job.net(shapes, layer("loss", "ContrastiveLoss", ("a", "b", "alike")))
    run = job.python(f"""
        net = caffe.Net("net.prototxt", caffe.TEST)
        for name, value in (("a", 1), ("b", 0), ("alike", 1)):
            blob = net.blobs[name]
            blob.reshape({PAIRS}, *blob.data.shape[1:])
            blob.data[...] = value
        report(loss=net.forward()["loss"])
    """)
    job.expect_close(run["loss"], WIDTH / 2, "the loss")
