"""mean_file is parsed as a BlobProto, whatever its name ends in."""

from caffe_faults import Fault, Recorded, SetField, Sign, Source
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import lmdb_feed
from caffe_faults.observed.files import WrongFile


def edits(job):
    means = ((each, each.transform_param.mean_file) for each in job.layers)
    yield [
        SetField(each, "transform_param.mean_file", mean.rpartition(".")[0] + ".binaryproto")
        for each, mean in means
        if mean
    ]


fault = Fault(
    id="mean-file-not-binaryproto",
    title="mean_file is a .npy file or an image",
    family="data",
    source=Source("https://github.com/BVLC/caffe/issues/2772"),
    record=Recorded("mean not binaryproto"),
    signs=[
        Sign(WrongFile, lambda file: file.wanted == "mean" and file.found in ("numpy", "picture"))
    ],
    edits=edits,
)


@fault.case(trigger=dict(file="mean.npy"), fixes={"binaryproto": dict(file="mean.binaryproto")})
def numpy_mean(job, file):
    job.array("mean.npy", np.full((3, 8, 8), 128.0))
    job.blob_file("mean.binaryproto", np.full((3, 8, 8), 128.0))
    tiny.write(job, tiny.classifier(lmdb_feed(transform=f'scale: 0.0078125 mean_file: "{file}"')))
    tiny.expect_the_pictures(job)
