"""A filler's type is a string, so the parser lets any through, and set-up matches it exactly."""

from caffe_faults import Fault, Recorded, Source, general
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv

fault = Fault(
    id="filler-type-unknown",
    title="A filler's type is not one that this Caffe has",
    family="weights",
    source=Source("the check in GetFiller, include/caffe/filler.hpp"),
    record=Recorded("unknown filler"),
    edits=general("name"),
)


@fault.case(trigger=dict(kind="Xavier"), fixes={"lower-case": dict(kind="xavier")})
def capital(job, kind):
    hidden = conv("conv1", "data", more=f'weight_filler {{ type: "{kind}" }}')
    tiny.learn(job, tiny.classifier(hidden=hidden))
