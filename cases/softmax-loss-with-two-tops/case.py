"""The loss hands its own loss weights to the Softmax layer inside it, which has only one top."""

from caffe_faults import Fault, Hunk, Met, Patch, Recorded, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import layer, softmax_loss


def condition(scene):
    return (Met(loss, "top") for loss in scene.of_type("SoftmaxWithLoss") if len(loss.top) == 2)


PLACE = "src/caffe/layers/softmax_loss_layer.cpp", "SoftmaxWithLossLayer<...>::LayerSetUp"
DEFAULT_WEIGHTS = """if (top.size() == 2 && this->layer_param_.loss_weight_size() == 0) {
  this->layer_param_.add_loss_weight(1);
  this->layer_param_.add_loss_weight(0);  // the probabilities
}
..."""
PATCH = Patch(
    "The inner Softmax gets no loss weights, and the second top's is 0 by default.",
    Hunk(*PLACE, "LossLayer<...>::LayerSetUp(bottom, top);", DEFAULT_WEIGHTS),
    Hunk(*PLACE, "LayerParameter softmax_param(this->layer_param_);"),
    Hunk(
        *PLACE,
        'softmax_param.set_type("Softmax");',
        "...\nsoftmax_param.clear_loss_weight();",
        unless=["clear_loss_weight"],
    ),
)

fault = Fault(
    id="softmax-loss-with-two-tops",
    title="SoftmaxWithLoss cannot be set up with its second top",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/6364"),
    record=Recorded("two loss tops"),
    condition=condition,
    patch=PATCH,
)
WEIGHTS = "loss_weight: 1 loss_weight: 0"
BOTH = layer("loss", "SoftmaxWithLoss", ("score", "label"), ("loss", "prob"), WEIGHTS)
APART = softmax_loss() + layer("prob", "Softmax", "score")


@fault.case(trigger=dict(loss=BOTH), fixes={"own-softmax": dict(loss=APART)})
def probabilities(job, loss):
    tiny.learn(job, tiny.classifier(loss=loss + layer("hush", "Silence", "prob", ())))
