"""Caffe makes no folders. It tries the prefix at the start only when `snapshot` is set."""

from caffe_faults import Fault, Recorded, SetField, Sign, Source, guessed
from caffe_faults.nets import tiny
from caffe_faults.observed.job import SnapshotsLost


def edits(job):
    prefix = getattr(job.solver, "snapshot_prefix", "")
    yield SetField(job.solver, "snapshot_prefix", prefix.rpartition("/")[2] or "snapshot")


fault = Fault(
    id="snapshot-folder-missing",
    title="The folder in snapshot_prefix does not exist",
    family="weights",
    source=Source("https://github.com/BVLC/caffe/pull/3049"),
    record=Recorded("no snapshot folder"),
    upstream="BVLC/caffe ab554cb49, which tries the prefix before training",
    culprit="snapshot_prefix",
    signs=[
        Sign(
            SnapshotsLost,
            lambda lost: lost.lacks == "folder",
            fix="Make the folder, or point snapshot_prefix at one that can be written to.",
        )
    ],
    edits=guessed(edits),
)


@fault.case(
    trigger=dict(create=False),
    fixes={"create": dict(create=True)},
    variants={"periodic": dict(interval=2), "final-only": dict(interval=None)},
)
def train(job, interval, create):
    tiny.write(
        job,
        max_iter=4,
        snapshot=interval,
        snapshot_after_train=True,
        snapshot_prefix="snapshots/model",
    )
    if create:
        job.path("snapshots").mkdir()
    trained = job.train()
    run = job.python("""
        net = caffe.Net("net.prototxt", "snapshots/model_iter_4.caffemodel", caffe.TRAIN)
        report(loss=net.forward()["loss"])
    """)
    job.expect_close(run["loss"], trained.losses[-1], "the reloaded model's loss", 1e-3)
