"""Weights are matched by layer name, and a match with another shape is fatal."""

from caffe_faults import Fault, Recorded, Source, general
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import dense, softmax_loss

fault = Fault(
    id="finetune-new-class-count",
    title="A fine-tuned layer has a new num_output and its old name",
    family="weights",
    source=Source("https://github.com/weiliu89/caffe/issues/281"),
    record=Recorded("new outputs"),
    edits=general("rename"),
)


@fault.case(trigger=dict(name="score"), fixes={"rename": dict(name="score3")})
def five_to_three(job, name):
    tiny.pretrain(job, tiny.classifier(score=dense("score", "conv1", 5)))
    tiny.write(job, tiny.classifier(score=dense(name, "conv1"), loss=softmax_loss(name)))
    job.expect_learning(job.train(weights="base_iter_10.caffemodel"))
