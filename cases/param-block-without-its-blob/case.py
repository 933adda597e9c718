"""A layer's param blocks stand for its blobs in order, so there cannot be more than blobs."""

from caffe_faults import Fault, Recorded, SetField, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import XAVIER, layer


def edits(job):
    blocks, blobs = job.numbers or (0, 0)
    yield [SetField(job.layer, f"param.{n}", None) for n in reversed(range(blobs, blocks))]


fault = Fault(
    id="param-block-without-its-blob",
    title="A layer has more param blocks than blobs",
    family="wiring",
    source=Source("the check in Net::Init, src/caffe/net.cpp"),
    record=Recorded("extra param"),
    edits=edits,
)


@fault.case(
    trigger=dict(blocks=2, bias="false"),
    fixes={"one-block": dict(blocks=1), "keep-bias": dict(bias="true")},
)
def no_bias(job, blocks, bias):
    body = "param { lr_mult: 1 }\n" * blocks
    body += f"inner_product_param {{ num_output: 3 bias_term: {bias} {XAVIER} }}"
    tiny.learn(job, tiny.classifier(score=layer("score", "InnerProduct", "conv1", body=body)))
