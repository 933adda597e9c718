"""A data layer subtracts one mean: an image, or a number for each channel."""

from caffe_faults import Fault, Recorded, SetField, Source, guessed
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import lmdb_feed


def edits(job):
    both = [e for e in job.layers if e.transform_param.mean_file and e.transform_param.mean_value]
    for mean in ("mean_value", "mean_file"):
        yield [SetField(each, f"transform_param.{mean}", None) for each in both]


fault = Fault(
    id="mean-file-and-mean-value",
    title="A data layer has both mean_file and mean_value",
    family="data",
    source=Source("the check in DataTransformer's constructor, src/caffe/data_transformer.cpp"),
    record=Recorded("two means"),
    edits=guessed(edits),
)
FILE, VALUE = 'mean_file: "mean.binaryproto"', "mean_value: 128"


@fault.case(
    trigger=dict(mean=f"{FILE} {VALUE}"), fixes={"file": dict(mean=FILE), "value": dict(mean=VALUE)}
)
def both(job, mean):
    job.blob_file("mean.binaryproto", np.full((3, 8, 8), 128.0))
    tiny.write(job, tiny.classifier(lmdb_feed(transform=f"scale: 0.0078125 {mean}")))
    tiny.expect_the_pictures(job)
