"""A loss weight is kept in its blob's gradient, which is replaced by zeros when the blob grows."""

from caffe_faults import Fault, Hunk, Patch, Silent, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import inputs, layer

GONE = Silent("no-gradient", "After a reshape the blob adds nothing to the loss or the gradient")

RESTORE = """...
// A top that has grown has a new diff, which lacks its loss weight.
for (int top_id = 0; top_id < top_vecs_[i].size(); ++top_id) {
  Blob<Dtype>* top = top_vecs_[i][top_id];
  const int count = top->num_axes() ? top->count() : 0;
  const Dtype weight = layers_[i]->loss(top_id);
  if (!weight || !count || top->cpu_diff()[count - 1]) { continue; }
  layer_loss -= caffe_cpu_dot(count, top->cpu_data(), top->cpu_diff());
  caffe_set(count, weight, top->mutable_cpu_diff());
  layer_loss += caffe_cpu_dot(count, top->cpu_data(), top->cpu_diff());
}"""
# Layer::Forward would be the shorter place, but every file includes its header.
PATCH = Patch(
    "The forward pass writes the weight again where it has been lost.",
    Hunk(
        "include/caffe/layer.hpp", "Layer<Dtype>::Forward", "cpu_diff()", unless=["SetLossWeights"]
    ),
    Hunk("include/caffe/blob.hpp", "class Blob", "int num_axes() const"),
    Hunk(
        "src/caffe/net.cpp",
        "Net<Dtype>::ForwardFromTo",
        "Dtype layer_loss = layers_[i]->Forward(bottom_vecs_[i], top_vecs_[i]);",
        RESTORE,
    ),
)

fault = Fault(
    id="loss-weight-lost-on-reshape",
    title="A loss_weight on a blob of several elements is lost when the blob grows",
    family="caffe-bugs",
    source=Source("Layer::SetLossWeights, which runs only at set-up, include/caffe/layer.hpp"),
    cause="The weight is written once into the blob's diff, and a larger blob gets a new diff.",
    fix="Sum the blob with a Reduction layer, and put the loss_weight on that.",
    needs=[needs.layer("Reduction")],
    symptoms=[GONE],
    patch=PATCH,
)
SQUARES = "power_param { power: 2 }"
DIRECT = layer("cost", "Power", "data", body=f"{SQUARES} loss_weight: 1")
SUMMED = layer("squares", "Power", "data", body=SQUARES)
SUMMED += layer("cost", "Reduction", "squares", body="loss_weight: 1")


@fault.case(trigger=dict(cost=DIRECT), fixes={"reduction": dict(cost=SUMMED)})
def larger_batch(job, cost):
    job.net("force_backward: true\n", inputs(data=(1, 2)), cost)
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        net.blobs["data"].reshape(2, 2)
        net.blobs["data"].data[...] = 3
        net.forward()
        net.backward()
        report(gradient=net.blobs["data"].diff)
    """)
    job.observe(GONE, not np.any(run["gradient"]), "the gradient is all zeros")
    job.expect_close(run["gradient"], np.full((2, 2), 6), "the gradient")
