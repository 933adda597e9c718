"""Accuracy checks top_k when the test net is set up."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import accuracy

fault = Fault(
    id="top-k-above-class-count",
    title="A top-5 Accuracy layer is kept for fewer than five classes",
    family="labels",
    source=Source("the check in AccuracyLayer::Reshape, src/caffe/layers/accuracy_layer.cpp"),
    record=Recorded("top_k"),
)


@fault.case(trigger=dict(k=5), fixes={"top-1": dict(k=1)})
def three_classes(job, k):
    net = tiny.classifier(tiny.TWO_FEEDS) + accuracy(body=f"accuracy_param {{ top_k: {k} }}")
    run = tiny.learn(job, net, **tiny.VALIDATE)
    job.expect_close(run.test_outputs("accuracy")[-1], 1, "the accuracy")
