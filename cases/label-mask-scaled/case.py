"""The loss truncates each label to an integer, so any label scaled below 1 is class 0."""

from caffe_faults import Fault, Sign, Silent, Source
from caffe_faults.nets import segmentation, tiny
from caffe_faults.nets.layers import lmdb_feed
from caffe_faults.observed.data import WrongLabel

BACKGROUND = Silent("all-background", "The loss falls well, and every pixel is called class 0")

fault = Fault(
    id="label-mask-scaled",
    title="The masks' data layer has the images' scale",
    family="labels",
    source=Source("SoftmaxWithLossLayer::Forward_cpu, src/caffe/layers/softmax_loss_layer.cpp"),
    cause="transform_param was copied to the layer that reads the masks, so class numbers become "
    "fractions.",
    fix="Remove transform_param from that layer.",
    symptoms=[BACKGROUND],
    signs=[
        Sign(
            WrongLabel,
            lambda label: label.between_classes,
            fix="Store whole class numbers, and do not scale or resize them.",
        )
    ],
)


@fault.case(trigger=dict(transform="scale: 0.00390625"), fixes={"unscaled": dict(transform="")})
def copied_transform(job, transform):
    images, masks = segmentation.pictures()
    job.lmdb("pictures", images, [0] * 6)
    job.lmdb("masks", masks, [0] * 6)
    feeds = lmdb_feed("pictures", tops="data")
    feeds += lmdb_feed("masks", transform=transform, tops="label", name="feed_masks")
    tiny.write(job, segmentation.net(feeds), base_lr=1)
    run = job.python("""
        solver = caffe.get_solver("solver.prototxt")
        solver.solve()
        report(answers=solver.net.blobs["score"].data.argmax(1))
    """)
    job.expect_learning(run)
    job.observe_close(BACKGROUND, run["answers"], 0, "the loss fell, and every pixel is class 0")
    job.expect_close(run["answers"], masks[:, 0], "the predicted masks")
