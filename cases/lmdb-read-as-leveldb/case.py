"""The Data layer's default backend is LEVELDB, although convert_imageset's is LMDB."""

from caffe_faults import Fault, Recorded, SetField, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import lmdb_feed


def edits(job):
    yield [
        SetField(each, "data_param.backend", "LMDB")
        for each in job.layers
        if (job.folder / each.data_param.source / "data.mdb").exists()
    ]


fault = Fault(
    id="lmdb-read-as-leveldb",
    title="The Data layer does not say backend: LMDB",
    family="data",
    source=Source("the check in LevelDB::Open, src/caffe/util/db_leveldb.cpp"),
    record=Recorded("lmdb as leveldb"),
    culprit="backend",
    edits=edits,
)


@fault.case(trigger=dict(backend=None), fixes={"lmdb": dict(backend="LMDB")})
def default_backend(job, backend):
    tiny.learn(job, tiny.classifier(lmdb_feed(backend=backend)))
