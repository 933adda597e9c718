"""An 8x8x3 array stored as it is becomes 8 channels of 8x3, which is narrower than the crop."""

from caffe_faults import Fault, Met, Recorded, Sign, Source
from caffe_faults.nets import logged, tiny
from caffe_faults.nets.layers import CENTRED, lmdb_feed
from caffe_faults.observed.data import Records


def channels_last(records):
    shapes = list(records.shapes) if records.layer.type == "Data" else []
    if shapes and all(
        width == 3 and min(channels, height) > 4 for channels, height, width in shapes
    ):
        yield Met(
            culprit=records.first,
            cause=f"It is {'x'.join(map(str, shapes[0]))}, as channels x height x width. An image "
            f"3 pixels wide with {shapes[0][0]} channels is an HxWxC array that was stored as it "
            "was.",
            fix="Transpose each image to CxHxW before making its Datum.",
            inferred=True,
        )


fault = Fault(
    id="datum-stored-hwc",
    title="Images are stored as height x width x channels",
    family="data",
    source=Source("https://github.com/BVLC/caffe/issues/4487"),
    record=Recorded("channels last"),
    signs=[Sign(Records, channels_last)],
)


@fault.case(trigger=dict(axes=(0, 2, 3, 1)), fixes={"channels-first": dict(axes=(0, 1, 2, 3))})
def cropped(job, axes):
    images, labels = tiny.pictures()
    job.lmdb("train_lmdb", images.transpose(axes), labels)
    run = tiny.learn(
        job, tiny.classifier(lmdb_feed(transform=f"crop_size: 6 {CENTRED}")), **tiny.LONGER
    )
    job.expect_close(logged.shape(run, "feed"), [6, 3, 6, 6], "the batch's shape")
