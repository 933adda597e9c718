"""Each top is read from the dataset of the same name.

HDF5's search for it accepts a longer name that starts alike, so "labels" fails one step later.
"""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import hdf5_feed

fault = Fault(
    id="hdf5-dataset-name-differs",
    title="An HDF5 dataset is not named after the layer's top",
    family="data",
    source=Source("https://github.com/BVLC/caffe/issues/2434"),
    record=Recorded("no such dataset"),
)


@fault.case(
    trigger={},
    fixes={"label": dict(name="label")},
    variants={name: dict(name=name) for name in ("labels", "target")},
)
def named(job, name):
    images, labels = tiny.pictures()
    job.hdf5("train", data=tiny.scaled(images), **{name: labels})
    tiny.learn(job, tiny.classifier(hdf5_feed()))
