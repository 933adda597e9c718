"""A model lists every layer by name, also those with no weights, and each name must match."""

from caffe_faults import Fault, Recorded, Source, general, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, layer, relu

fault = Fault(
    id="layer-retyped-under-old-name",
    title="A layer with weights has the name of one that had none in the model",
    family="weights",
    source=Source("https://github.com/BVLC/caffe/issues/3346"),
    record=Recorded("other type"),
    needs=[needs.layer("PReLU")],
    edits=general("rename"),
)


@fault.case(trigger=dict(name="act"), fixes={"rename": dict(name="act_prelu")})
def relu_to_prelu(job, name):
    first = conv("conv1", "data")
    saved_loss = tiny.pretrain(job, tiny.classifier(hidden=first + relu("conv1", "act")))
    # With a slope of 0 it starts as the ReLU that it replaces.
    prelu = layer(name, "PReLU", "conv1", "conv1", "prelu_param { filler { value: 0 } }")
    tiny.write(job, tiny.classifier(hidden=first + prelu), max_iter=2)
    run = job.train(weights="base_iter_10.caffemodel")
    tiny.expect_loaded(job, run, saved_loss)
