"""HDF5Data copies rows as they are, and refuses settings that it would ignore."""

from caffe_faults import Fault, Recorded, SetField, Source, guessed
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import CENTRED, layer, transform_param

fault = Fault(
    id="hdf5-with-transform-param",
    title="HDF5Data is given a transform_param",
    family="data",
    source=Source("the check in HDF5DataLayer::LayerSetUp, src/caffe/layers/hdf5_data_layer.cpp"),
    record=Recorded("hdf5 transform"),
    upstream="BVLC/caffe 56846e6dc, which refuses the setting",
    edits=guessed(
        lambda job: [[SetField(each, "transform_param", None) for each in job.of_type("HDF5Data")]]
    ),
)


@fault.case(trigger=dict(transform=CENTRED), fixes={"prepared": dict(transform="")})
def scale(job, transform):
    images, labels = tiny.pictures()
    job.hdf5("train", data=images if transform else tiny.scaled(images), label=labels)
    body = 'hdf5_data_param { source: "train.txt" batch_size: 6 }\n' + transform_param(transform)
    tiny.write(job, tiny.classifier(layer("feed", "HDF5Data", (), ("data", "label"), body)))
    tiny.expect_the_pictures(job)
