"""A solver state holds the updates' history and the model's name, and none of its weights."""

from caffe_faults import Fault, Recorded, SetFlag, Sign, Source
from caffe_faults.nets import tiny
from caffe_faults.observed.files import WrongFile


def edits(job):
    state = job.flags.get("--weights", "")
    if ".solverstate" in state:
        yield SetFlag("--weights", state.replace(".solverstate", ".caffemodel"))


fault = Fault(
    id="solverstate-passed-as-weights",
    title="A .solverstate is given as the weights",
    family="weights",
    source=Source("the check in ReadNetParamsFromBinaryFileOrDie, upgrade_proto.cpp"),
    record=Recorded("state as weights"),
    edits=edits,
    signs=[Sign(WrongFile, lambda file: file == WrongFile("weights", "snapshot"))],
)


@fault.case(
    trigger=dict(weights="base_iter_10.solverstate", snapshot=None),
    fixes={
        "caffemodel": dict(weights="base_iter_10.caffemodel"),
        "as-snapshot": dict(weights=None, snapshot="base_iter_10.solverstate"),
    },
)
def fine_tune(job, weights, snapshot):
    saved_loss = tiny.pretrain(job)
    tiny.write(job, max_iter=12)
    tiny.expect_loaded(job, job.train(weights=weights, snapshot=snapshot), saved_loss)
