"""LevelDB allows one user at a time, even for reading, and each data layer opens its own."""

from caffe_faults import Fault, Recorded, Source, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import lmdb_feed

fault = Fault(
    id="leveldb-opened-twice",
    title="Two data layers read the same LevelDB",
    family="data",
    source=Source("https://github.com/BVLC/caffe/issues/922"),
    record=Recorded("leveldb locked"),
    needs=[needs.leveldb],
)


@fault.case(trigger=dict(validation="train_db"), fixes={"copy": dict(validation="copy_db")})
def both_phases(job, validation):
    for name in {"train_db", validation}:
        job.leveldb(name, *tiny.pictures())
    feeds = lmdb_feed("train_db", phase="TRAIN", backend="LEVELDB")
    feeds += lmdb_feed(validation, phase="TEST", backend="LEVELDB", name="feed_val")
    tiny.expect_validation(job, tiny.learn(job, tiny.classifier(feeds), **tiny.VALIDATE))
