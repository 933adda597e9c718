"""source is read as a list of names, so the file's signature is taken for the first of them."""

from caffe_faults import Fault, Recorded, Sign, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import hdf5_feed
from caffe_faults.observed.files import WrongFile

fault = Fault(
    id="hdf5-file-given-as-source",
    title="HDF5Data's source is the .h5 file itself",
    family="data",
    source=Source("https://github.com/BVLC/caffe/issues/1519"),
    record=Recorded("h5 as list"),
    signs=[Sign(WrongFile, lambda file: file == WrongFile("hdf5 list", "hdf5"))],
)


@fault.case(trigger=dict(source="train.h5"), fixes={"list": dict(source="train.txt")})
def no_list(job, source):
    tiny.write(job, tiny.classifier(hdf5_feed(source)))
    tiny.expect_the_pictures(job)
