"""Snapshots go through a buffered stream, and only the serialisation is checked.

A model larger than the buffer fails that check. A small one fails only when the stream closes,
where no one looks. /dev/full gives the real ENOSPC without filling a disk.
"""

from pathlib import Path

from caffe_faults import Fault, Need, Recorded, Sign, Silent, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import dense, hdf5_feed
from caffe_faults.observed.job import SnapshotsLost

LOST = Silent("snapshot-lost", "Training ends well, and the snapshot of a very small model is lost")

fault = Fault(
    id="snapshot-disk-full",
    title="The disk is full when a snapshot is written",
    family="weights",
    source=Source("the check in WriteProtoToBinaryFile, src/caffe/util/io.cpp"),
    record=Recorded("full disk"),
    needs=[Need("/dev/full", lambda _: Path("/dev/full").is_char_device(), "run on Linux")],
    culprit="snapshot_prefix",
    symptoms=[LOST],
    signs=[Sign(SnapshotsLost, lambda lost: lost.lacks == "room")],
)


def snapshot(job, width, folder, via):
    tiny.write_hdf5(job, size=1 if width == 1 else 8)
    job.net(tiny.classifier(hdf5_feed(), dense("wide", "data", width), dense("score", "wide")))
    job.solver(max_iter=5, snapshot_after_train=True, snapshot_prefix=f"{folder}/model")
    job.path("full/model_iter_5.caffemodel").symlink_to("/dev/full")
    saved = job.path(f"{folder}/model_iter_5.caffemodel")
    trained = job.train(via)
    job.observe(LOST, not saved.is_file(), "exit status 0, and no snapshot was stored")
    reloaded = job.python(f"""
        net = caffe.Net("net.prototxt", "{folder}/{saved.name}", caffe.TRAIN)
        report(loss=net.forward()["loss"])
    """)
    job.expect_close(reloaded["loss"], trained.losses[-1], "the reloaded model's loss", 1e-3)


for variant, width, via in (
    ("large", 400, "pycaffe"),
    ("large-tool", 400, "tool"),
    ("small", 1, "pycaffe"),
):
    fault.case(
        variant=variant,
        trigger=dict(width=width, folder="full", via=via),
        fixes={"another-disk": dict(folder="roomy")},
    )(snapshot)
