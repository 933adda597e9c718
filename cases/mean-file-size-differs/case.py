"""The mean is subtracted pixel by pixel before the crop, so it must have the records' size."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import lmdb_feed

fault = Fault(
    id="mean-file-size-differs",
    title="The mean file has another size than the images",
    family="data",
    source=Source("https://github.com/BVLC/caffe/issues/4113"),
    record=Recorded("mean size"),
    culprit="mean_file",
)


@fault.case(
    trigger=dict(size=10, mean='mean_file: "mean.binaryproto"'),
    fixes={"recompute": dict(size=8), "mean-value": dict(mean="mean_value: 128")},
)
def borrowed_mean(job, size, mean):
    values = np.full((3, size, size), 128.0)
    values[:, 8:] = values[:, :, 8:] = 0  # so that a read with the wrong stride shows
    job.blob_file("mean.binaryproto", values)
    tiny.write(job, tiny.classifier(lmdb_feed(transform=f"scale: 0.0078125 {mean}")))
    tiny.expect_the_pictures(job)


@fault.case(trigger=dict(channels=1), fixes={"recompute": dict(channels=3)})
def grey_mean(job, channels):
    job.blob_file("mean.binaryproto", np.full((channels, 8, 8), 128.0))
    transform = 'scale: 0.0078125 mean_file: "mean.binaryproto"'
    tiny.write(job, tiny.classifier(lmdb_feed(transform=transform)))
    tiny.expect_the_pictures(job)
