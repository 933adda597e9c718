"""Caffe makes no folders. It tries the prefix at the start only when `snapshot` is set."""

import re

from caffe_faults import Error, Fault, SetField, Sign, Source, guessed
from caffe_faults.nets import tiny
from caffe_faults.observed.job import SnapshotsLost
from caffe_faults.observed.log import LoggedCause, of_kind


def edits(job):
    prefix = getattr(job.solver, "snapshot_prefix", "")
    yield SetField(job.solver, "snapshot_prefix", prefix.rpartition("/")[2] or "snapshot")


fault = Fault(
    id="snapshot-folder-missing",
    title="The folder in snapshot_prefix does not exist",
    family="weights",
    source=Source("https://github.com/BVLC/caffe/pull/3049"),
    cause="The folder is missing or read-only. With no snapshot interval, that shows only after "
    "the last iteration, and the training is lost.",
    fix="Create the folder before training.",
    tell_apart="No earlier snapshot of this run was written. After one, suspect a full disk.",
    upstream="BVLC/caffe ab554cb49, which tries the prefix before training",
    culprit="snapshot_prefix",
    symptoms=[
        Error("at-the-start", "Cannot write to snapshot prefix '{snapshots/model}'"),
        Error(
            "at-the-end",
            "Check failed: proto.SerializeToOstream(&output)",
            unless=["Snapshotting solver state", re.compile(r"\bsnapshot: [1-9]")],
        ),
    ],
    signs=[
        Sign(LoggedCause, of_kind("no snapshot folder")),
        Sign(
            SnapshotsLost,
            lambda lost: lost.lacks == "folder",
            fix="Make the folder, or point snapshot_prefix at one that can be written to.",
        ),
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
