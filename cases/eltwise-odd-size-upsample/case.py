"""Pooling takes 7 pixels to 4, and upsampling takes those to 8, one more than the skip has."""

from caffe_faults import Fault, Recorded, Source, needs
from caffe_faults.nets import logged, tiny
from caffe_faults.nets.layers import conv, dense, layer, pool, upsample

fault = Fault(
    id="eltwise-odd-size-upsample",
    title="A skip connection meets an upsampled map of another size",
    family="shapes",
    source=Source("https://github.com/BVLC/caffe/issues/5807"),
    record=Recorded("odd size upsampled"),
    needs=[needs.filler("bilinear")],
)


@fault.case(
    trigger=dict(size=7, crop=False), fixes={"crop": dict(crop=True), "even-input": dict(size=8)}
)
def skip_connection(job, size, crop):
    job.lmdb("train_lmdb", *tiny.pictures(size=size))
    hidden = conv("conv1", "data", pad=1) + pool("down", "conv1") + upsample("up", "down", 4)
    if crop:
        job.require(needs.layer("Crop"))
        hidden += layer("cropped", "Crop", ("up", "conv1"))
    bottoms = ("conv1", "cropped" if crop else "up")
    hidden += layer("merge", "Eltwise", bottoms)
    net = tiny.classifier(hidden=hidden, score=dense("score", "merge"))
    run = tiny.learn(job, net, base_lr=0.01)
    job.expect_close(*(logged.shape(run, name) for name in bottoms), "the shapes that were added")
