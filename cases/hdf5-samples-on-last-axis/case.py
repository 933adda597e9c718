"""The first axis of every dataset counts the samples."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import hdf5_feed

fault = Fault(
    id="hdf5-samples-on-last-axis",
    title="HDF5 datasets disagree on the number of samples",
    family="data",
    source=Source(
        "the check in HDF5DataLayer::LoadHDF5FileData, src/caffe/layers/hdf5_data_layer.cpp"
    ),
    record=Recorded("sample axis"),
)


@fault.case(trigger=dict(shape=(1, 6)), fixes={"column": dict(shape=(6, 1))})
def row_of_labels(job, shape):
    images, labels = tiny.pictures()
    job.hdf5("train", data=tiny.scaled(images), label=labels.reshape(shape))
    tiny.write(job, tiny.classifier(hdf5_feed()))
    tiny.expect_the_pictures(job)
