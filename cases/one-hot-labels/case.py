"""SoftmaxWithLoss takes one class number for each sample, not a row of zeros and a one."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import logged, tiny
from caffe_faults.nets.layers import hdf5_feed

fault = Fault(
    id="one-hot-labels",
    title="Labels are one-hot rows",
    family="labels",
    source=Source(
        "the check in SoftmaxWithLossLayer::Reshape, src/caffe/layers/softmax_loss_layer.cpp"
    ),
    record=Recorded("one-hot labels"),
)


@fault.case(trigger=dict(one_hot=True), fixes={"class-numbers": dict(one_hot=False)})
def rows(job, one_hot):
    images, labels = tiny.pictures()
    job.hdf5("train", data=tiny.scaled(images), label=np.eye(3)[labels] if one_hot else labels)
    run = tiny.learn(job, tiny.classifier(hdf5_feed()))
    job.expect_close(logged.shape(run, "feed", top=1), [6], "the labels' shape")
