"""HingeLoss works in its input's gradient, and only its own backward pass replaces that."""

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source, needs
from caffe_faults.nets.layers import inputs, layer

MARGINS_ADDED = Silent("margins-added", "The scores' gradient has the hinge's margins added to it")


def condition(scene):
    for each in scene.of_type("HingeLoss") if scene.trains else ():
        is_shared = len(scene.readers(each)) > 1
        if list(each.loss_weight) == [0] and is_shared and scene.learns_below(each):
            yield Met(each, "loss_weight")


FILE = "src/caffe/layers/hinge_loss_layer.cpp"
FORWARD, BACKWARD = "HingeLossLayer<Dtype>::Forward_cpu", "HingeLossLayer<Dtype>::Backward_cpu"
OWN_ARRAY = """...
// Without a loss weight, Backward may never come to replace the margins.
vector<Dtype> margins(this->loss(0) ? 0 : count);
if (!margins.empty()) { bottom_diff = &margins[0]; }"""
AGAIN = """...
for (int i = 0; !this->loss(0) && i < count; ++i) {  // Forward kept none
  const int sign = i % dim == static_cast<int>(label[i / dim]) ? -1 : 1;
  bottom_diff[i] = std::max(Dtype(0), 1 + sign * bottom[0]->cpu_data()[i]);
}"""
PATCH = Patch(
    "Without a loss weight, the forward pass keeps the margins out of the gradient.",
    Hunk(FILE, FORWARD, "{ bottom_diff[i * dim + static_cast<int>(label[i])] *= -1; } for"),
    Hunk(FILE, FORWARD, "std::max(Dtype(0), 1 + bottom_diff[i * dim + j]); } } Dtype* loss"),
    Hunk(FILE, FORWARD, "int dim = count / num;", OWN_ARRAY),
    Hunk(FILE, BACKWARD, "int dim = count / num;", AGAIN),
    only_with=needs.layer("HingeLoss"),
)

fault = Fault(
    id="hinge-loss-unweighted-leaks",
    title="HingeLoss with loss_weight 0 still changes the gradient",
    family="caffe-bugs",
    source=Source("HingeLossLayer::Forward_cpu, src/caffe/layers/hinge_loss_layer.cpp"),
    cause="Its forward pass leaves the margins in its input's gradient. With loss_weight 0 it has "
    "no backward pass, so they are added to the gradient that the other layers give those scores.",
    fix="Keep the layer to the TEST phase, or give it a tiny loss_weight such as 1e-20.",
    condition=condition,
    symptoms=[MARGINS_ADDED],
    patch=PATCH,
)


@fault.case(trigger=dict(weight=0), fixes={"tiny-weight": dict(weight=1e-20)})
def watched(job, weight):
    job.net(
        inputs(data=(1, 2, 1, 1), label=(1, 1, 1, 1)),
        layer("score", "InnerProduct", "data", body="inner_product_param { num_output: 2 }"),
        layer("loss", "SoftmaxWithLoss", ("score", "label")),
        layer("hinge", "HingeLoss", ("score", "label"), body=f"loss_weight: {weight}"),
    )
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        net.forward()
        net.backward()
        report(gradient=net.blobs["score"].diff.ravel())
    """)
    job.observe_close(MARGINS_ADDED, run["gradient"], [0.5, 1.5], "each element is 1 too large")
    job.expect_close(run["gradient"], [-0.5, 0.5], "the gradient")
