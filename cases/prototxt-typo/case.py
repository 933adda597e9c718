"""The fatal line names only the file. The parser's own line, just before, has the place."""

from caffe_faults import Fault, Recorded, Source, general
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, pool

fault = Fault(
    id="prototxt-typo",
    title="The prototxt has a typing mistake",
    family="wiring",
    source=Source("the check in ReadNetParamsFromTextFileOrDie, src/caffe/util/upgrade_proto.cpp"),
    record=Recorded("typing mistake"),
    edits=general("syntax"),
)
NET = tiny.classifier(
    hidden=conv("conv1", "data") + pool("pool1", "conv1", method="AVE"),
    score=dense("score", "pool1"),
)
TYPOS = {
    "constant": NET.replace("AVE", "AVG"),
    "field": NET.replace("kernel_size: 2", "kernal_size: 2"),
    "last-brace": NET.removesuffix("}\n"),
}


@fault.case(
    trigger={},
    fixes={"corrected": dict(text=NET)},
    variants={name: dict(text=text) for name, text in TYPOS.items()},
)
def train(job, text):
    tiny.learn(job, text)
