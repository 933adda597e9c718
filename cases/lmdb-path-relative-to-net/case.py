"""Caffe opens every path as it is written. The prototxt's own folder plays no part."""

from caffe_faults import Fault, Recorded, Source, general
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import lmdb_feed

fault = Fault(
    id="lmdb-path-relative-to-net",
    title="The LMDB's path does not resolve from the working directory",
    family="data",
    source=Source("https://github.com/BVLC/caffe/issues/3216"),
    record=Recorded("no such lmdb"),
    edits=general("path"),
)


@fault.case(
    trigger=dict(source="../data/train_lmdb"), fixes={"from-here": dict(source="data/train_lmdb")}
)
def net_in_a_folder(job, source):
    job.lmdb("data/train_lmdb", *tiny.pictures())
    job.net(tiny.classifier(lmdb_feed(source)), name="model/net.prototxt")
    job.solver(net="model/net.prototxt")
    job.expect_learning(job.train())
