"""Protobuf's text format takes only ASCII outside strings, and a curly quote starts no string."""

from caffe_faults import Fault, Recorded, Source, general
from caffe_faults.nets import tiny

fault = Fault(
    id="prototxt-curly-quotes",
    title="The prototxt has typographic quotes",
    family="wiring",
    source=Source("the check in ReadNetParamsFromTextFileOrDie, src/caffe/util/upgrade_proto.cpp"),
    record=Recorded("non-ascii"),
    edits=general("characters"),
)


@fault.case(trigger=dict(quoted="\u201cReLU\u201d"), fixes={"straight": dict(quoted='"ReLU"')})
def pasted(job, quoted):
    tiny.learn(job, tiny.classifier().replace('"ReLU"', quoted))
