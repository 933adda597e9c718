"""The cursor finds no first record, and the Data layer reads its value all the same.

That value is uninitialised, so the message depends on what the heap held. glibc's MALLOC_PERTURB_
decides that here, once for each of the two usual outcomes.
"""

from caffe_faults import Fault, Met, Recorded, Sign, Source
from caffe_faults.nets import heap, tiny
from caffe_faults.observed.data import Records


def has_none(records):
    if records.layer.type == "Data" and not records.count:
        fix = "Convert the data again, and check that its images were found."
        yield Met(cause=f"{records.source} is empty.", fix=fix)


fault = Fault(
    id="lmdb-empty",
    title="The LMDB holds no records",
    family="data",
    source=Source("https://github.com/BVLC/caffe/issues/3019"),
    record=Recorded("empty database"),
    signs=[Sign(Records, has_none)],
)


@fault.case(
    trigger=dict(count=0),
    fixes={"records": dict(count=6)},
    variants={"clean-heap": dict(heap_byte=0), "dirty-heap": dict(heap_byte=1)},
)
def train(job, count, heap_byte):
    job.lmdb("train_lmdb", *tiny.pictures(count))
    tiny.write(job)
    job.expect_learning(job.train("tool", env=heap.filled_with(heap_byte)))
