"""Layers are joined through blobs. An in-place layer has a name, and no blob of that name."""

from caffe_faults import Fault, Recorded, Source, general
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import dense

fault = Fault(
    id="bottom-names-a-layer",
    title="A bottom is not the top of any earlier layer",
    family="wiring",
    source=Source("the check in InsertSplits, src/caffe/util/insert_splits.cpp"),
    record=Recorded("no such top"),
    edits=general("blob"),
)


@fault.case(trigger=dict(bottom="conv1_relu"), fixes={"its-top": dict(bottom="conv1")})
def in_place_relu(job, bottom):
    tiny.learn(job, tiny.classifier(score=dense("score", bottom)))
