"""batch_size is never checked. At 0, which is also its default, every blob is empty."""

from caffe_faults import (
    Fault,
    Recorded,
    SetField,
    Silent,
    Source,
    echoed_layer,
    guessed,
)
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import lmdb_feed

NO_BATCH = echoed_layer("Data", lacking=r"batch_size: [1-9]")
# From 2015 to 2017, a reader thread filled a queue with room for so many batches.
WAITS = Silent("deadlock", "Caffe waits for ever for the first record")


def edits(job):
    empty = (each for each in job.of_type("Data") if not each.data_param.batch_size)
    yield [SetField(each, "data_param.batch_size", 1) for each in empty]


fault = Fault(
    id="test-batch-size-zero",
    title="A data layer's batch_size is 0",
    family="data",
    source=Source("the check in Blob::mutable_cpu_data, src/caffe/blob.cpp"),
    record=Recorded("no batch"),
    symptoms=[WAITS],
    culprit=NO_BATCH,
    edits=guessed(edits),
)


@fault.case(trigger=dict(batch=0), fixes={"six": dict(batch=6)})
def validation(job, batch):
    feeds = lmdb_feed(phase="TRAIN") + lmdb_feed("val_lmdb", batch, phase="TEST", name="feed_val")
    tiny.write(job, tiny.classifier(feeds), **tiny.VALIDATE)
    run = job.train(may_fail=True)
    job.observe(WAITS, run.deadlocked and not batch, run.ending)
    tiny.expect_validation(job, job.finished(run))
