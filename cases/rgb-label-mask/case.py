"""SoftmaxWithLoss wants one class number for each pixel, and a colour mask has three."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import logged, segmentation, tiny

fault = Fault(
    id="rgb-label-mask",
    title="Segmentation masks have three channels",
    family="labels",
    source=Source("https://github.com/NVIDIA/DIGITS/issues/1023"),
    record=Recorded("colour masks"),
)


@fault.case(trigger=dict(channels=3), fixes={"one-channel": dict(channels=1)})
def masks(job, channels):
    images, masks = segmentation.pictures()
    job.hdf5("train", data=tiny.scaled(images), label=masks.repeat(channels, 1))
    run = tiny.learn(job, segmentation.net(), base_lr=0.5)
    job.expect_close(logged.shape(run, "feed", top=1), [6, 1, 8, 8], "the labels' shape")
