"""Any layer may hold any block of settings. Input reads only input_param, so it has no shape."""

from caffe_faults import Fault, Recorded, SetField, Source, echoed_layer, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import lmdb_feed

UNREAD = echoed_layer("Input", having=r"data_param \{")
READERS = {"data_param": "Data", "hdf5_data_param": "HDF5Data", "image_data_param": "ImageData"}


def edits(job):
    yield [
        SetField(each, "type", kind)
        for each in job.of_type("Input")
        for block, kind in READERS.items()
        if each.HasField(block)
    ]


fault = Fault(
    id="input-layer-with-data-param",
    title="A layer that should read a database has the type Input",
    family="wiring",
    source=Source("https://github.com/BVLC/caffe/issues/4549"),
    record=Recorded("input without shape"),
    culprit=UNREAD,
    needs=[needs.layer("Input")],
    edits=edits,
)


@fault.case(trigger=dict(kind="Input"), fixes={"data": dict(kind="Data")})
def lmdb(job, kind):
    tiny.learn(job, tiny.classifier(lmdb_feed().replace('"Data"', f'"{kind}"')))
