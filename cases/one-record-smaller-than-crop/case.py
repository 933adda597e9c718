"""Set-up checks the crop against the first record only. The others are met as they are read."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import CENTRED, lmdb_feed

fault = Fault(
    id="one-record-smaller-than-crop",
    title="One record is smaller than crop_size",
    family="data",
    source=Source(
        "https://github.com/yjxiong/temporal-segment-networks/issues/163", fix_confirmed=True
    ),
    record=Recorded("below crop"),
)


@fault.case(
    trigger=dict(height=5, crop=6), fixes={"resize": dict(height=8), "smaller-crop": dict(crop=5)}
)
def record_40(job, height, crop):
    images, labels = tiny.pictures(48)
    job.lmdb("train_lmdb", [*images[:40], images[40, :, :height], *images[41:]], labels)
    tiny.write(job, tiny.classifier(lmdb_feed(transform=f"crop_size: {crop} {CENTRED}")))
    seen = tiny.fed(job, batches=7, phase="TEST")[0][40]  # a test net crops the centre
    top, left = (height - crop) // 2, (8 - crop) // 2
    centre = images[40, :, :height][:, top : top + crop, left : left + crop]
    job.expect_close(seen, tiny.scaled(centre), "record 40")
