"""In the old `layers`, type is a constant such as DATA. Only `layer` takes a quoted name."""

import re

from caffe_faults import Fault, Recorded, Rewrite, Source
from caffe_faults.nets import tiny


def edits(job):
    file = job.culprit.file or ""
    yield Rewrite(file, re.sub(r"(?m)^(\s*layer)s\b", r"\1", job.text(file)))


fault = Fault(
    id="v1-layers-block-with-string-type",
    title="A block is written `layers` and has a quoted type",
    family="wiring",
    source=Source("V1LayerParameter, src/caffe/proto/caffe.proto"),
    record=Recorded("old block"),
    edits=edits,
)


@fault.case(trigger=dict(block="layers"), fixes={"layer": dict(block="layer")})
def plural(job, block):
    tiny.learn(job, tiny.classifier().replace("layer {", f"{block} {{"))
