"""Only built-in loss layers weigh their top by 1. Any other top is reported and not minimised."""

from caffe_faults import Fault, Guess, SetField, Sign, Silent, Source, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import python_layer
from caffe_faults.observed.job import NothingToLearn

ZERO_LOSS = Silent(
    "zero-loss",
    "The solver's loss is 0 from the first iteration",
    loss=["zero"],
    unless=["with loss weight"],
)


def edits(job):
    """Of several outputs, any may be the loss."""
    read = {blob for each in job.layers for blob in each.bottom}
    ends = [each for each in job.of_type("Python") if not read.issuperset(each.top)]
    for each in ends:
        weighted = SetField(each, "loss_weight", 1)
        yield weighted if len(ends) == 1 else Guess(weighted)


fault = Fault(
    id="custom-loss-without-loss-weight",
    title="A custom loss layer has no loss_weight",
    family="python",
    source=Source("https://github.com/rbgirshick/caffe-fast-rcnn/pull/8", fix_confirmed=True),
    cause="A Python layer's top has loss weight 0 by default, so no layer is back-propagated.",
    fix="Add loss_weight: 1 to the layer.",
    tell_apart='Set-up logs "does not need backward computation" for every layer.',
    needs=[needs.python_layers],
    culprit="loss_weight",
    symptoms=[ZERO_LOSS],
    signs=[Sign(NothingToLearn, lambda net: net.lacks == "loss" and net.layer.type == "Python")],
    edits=edits,
)


@fault.case(trigger=dict(weight=""), fixes={"loss-weight": dict(weight="loss_weight: 1")})
def python_loss(job, weight):
    job.copy(tiny.PYTHON_LAYERS)
    cost = python_layer("cost", "tiny_layer.SquaredError", ("score", "label"), body=weight)
    tiny.write(job, tiny.classifier(loss=cost), base_lr=0.01, **tiny.LONGER)
    run = job.train()
    job.observe_close(ZERO_LOSS, run.losses, 0, f"all {len(run.losses)} losses are 0")
    job.expect_learning(run)
