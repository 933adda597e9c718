"""The loss hands its own loss weights to the Softmax layer inside it, which has only one top."""

from caffe_faults import Fault, Met, Recorded, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import layer, softmax_loss


def condition(scene):
    return (Met(loss, "top") for loss in scene.of_type("SoftmaxWithLoss") if len(loss.top) == 2)


fault = Fault(
    id="softmax-loss-with-two-tops",
    title="SoftmaxWithLoss cannot be set up with its second top",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/6364"),
    record=Recorded("two loss tops"),
    condition=condition,
)
WEIGHTS = "loss_weight: 1 loss_weight: 0"
BOTH = layer("loss", "SoftmaxWithLoss", ("score", "label"), ("loss", "prob"), WEIGHTS)
APART = softmax_loss() + layer("prob", "Softmax", "score")


@fault.case(trigger=dict(loss=BOTH), fixes={"own-softmax": dict(loss=APART)})
def probabilities(job, loss):
    tiny.learn(job, tiny.classifier(loss=loss + layer("hush", "Silence", "prob", ())))
