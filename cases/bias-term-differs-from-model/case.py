"""A layer has a bias blob unless bias_term is false, and loading wants exactly the saved blobs."""

from caffe_faults import Fault, Recorded, SetField, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import XAVIER, conv, relu


def edits(job):
    for block in ("convolution_param", "inner_product_param"):
        if job.layer and job.layer.HasField(block):
            yield SetField(job.layer, f"{block}.bias_term", not getattr(job.layer, block).bias_term)


fault = Fault(
    id="bias-term-differs-from-model",
    title="A layer has a bias in the net and none in the model, or the reverse",
    family="weights",
    source=Source("https://github.com/HolmesShuan/ResNet-18-Caffemodel-on-ImageNet/issues/6"),
    record=Recorded("other bias"),
    edits=edits,
)


def classifier(bias):
    first = conv("conv1", "data", more=f"{XAVIER} bias_term: {bias}")
    return tiny.classifier(hidden=first + relu("conv1"))


def fine_tune(job, trained, bias):
    saved_loss = tiny.pretrain(job, classifier(trained))
    tiny.write(job, classifier(bias), max_iter=2)
    run = job.train(weights="base_iter_10.caffemodel")
    tiny.expect_loaded(job, run, saved_loss)


for variant, trained, other in (("added", "false", "true"), ("removed", "true", "false")):
    fault.case(
        variant=variant,
        trigger=dict(trained=trained, bias=other),
        fixes={"as-trained": dict(bias=trained)},
    )(fine_tune)
