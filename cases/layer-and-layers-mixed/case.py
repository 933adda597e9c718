"""`layers` is the format of before 2015. Caffe upgrades a whole file of them, not a mixture."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import softmax_loss

fault = Fault(
    id="layer-and-layers-mixed",
    title="The net mixes `layer` with the old `layers`",
    family="wiring",
    source=Source("the check in UpgradeV1Net, src/caffe/util/upgrade_proto.cpp"),
    record=Recorded("mixed formats"),
    upstream="BVLC/caffe 7eaeb3aea, which refuses the mixture",
)

OLD_LOSS = (
    'layers { name: "loss" type: SOFTMAX_LOSS bottom: "score" bottom: "label" top: "loss" }\n'
)


@fault.case(trigger=dict(loss=OLD_LOSS), fixes={"new-format": dict(loss=softmax_loss())})
def old_loss(job, loss):
    tiny.learn(job, tiny.classifier(loss=loss))
