"""Encoded records keep their own channels, and a batch takes its shape from its first record."""

from caffe_faults import Fault, Recorded, Sign, Silent, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import lmdb_feed
from caffe_faults.observed.data import OddRecord

ONE_CHANNEL = Silent("unchecked", "NVIDIA's fork trains on, with two channels of an older sample")

fault = Fault(
    id="grey-image-in-colour-lmdb",
    title="One encoded image is grey and the others are colour",
    family="data",
    source=Source("https://github.com/weiliu89/caffe/issues/110"),
    record=Recorded("mixed channels"),
    needs=[needs.opencv],
    symptoms=[ONE_CHANNEL],
    signs=[Sign(OddRecord, lambda record: record.defect == "channels")],
)


@fault.case(
    trigger=dict(channels=1, force=""),
    fixes={"force-color": dict(force="force_color: true"), "convert": dict(channels=3)},
)
def record_40(job, channels, force):
    images, labels = tiny.pictures(48)
    records = [job.png(image) for image in images]
    records[40] = job.png(images[40, :1].repeat(channels, 0))
    job.lmdb("train_lmdb", records, labels)
    tiny.write(job, tiny.classifier(lmdb_feed(transform=f"scale: 0.00390625 {force}")))
    seen, grey = tiny.fed(job, batches=7)[0][40] * 256, images[40, 0]
    written = [np.array_equal(channel, grey) for channel in seen]
    job.observe(ONE_CHANNEL, written == [True, False, False], "only channel 0 holds the image")
    job.expect_close(seen, [grey] * 3, "record 40")
