"""Protobuf skips fields it does not know, so a model parses as a solver state with no history."""

import re

from caffe_faults import Fault, Guess, Recorded, SetFlag, Sign, Source
from caffe_faults.nets import tiny
from caffe_faults.observed.files import WrongFile


def edits(job):
    model = job.flags.get("--snapshot", "")
    if ".caffemodel" in model:
        yield SetFlag("--snapshot", model.replace(".caffemodel", ".solverstate"))
        yield Guess([SetFlag("--snapshot", None), SetFlag("--weights", model)])


fault = Fault(
    id="caffemodel-passed-as-snapshot",
    title="A .caffemodel is given to --snapshot",
    family="weights",
    source=Source("https://github.com/BVLC/caffe/issues/4181", fix_confirmed=True),
    record=Recorded("model as state"),
    culprit=re.compile(r"(?:Resuming|solver status) from (?P<file>.+)"),
    signs=[Sign(WrongFile, lambda file: file == WrongFile("snapshot", "weights"))],
    edits=edits,
)


@fault.case(
    trigger=dict(snapshot="base_iter_10.caffemodel", weights=None),
    fixes={
        "solverstate": dict(snapshot="base_iter_10.solverstate"),
        "as-weights": dict(snapshot=None, weights="base_iter_10.caffemodel"),
    },
)
def resume(job, snapshot, weights):
    saved_loss = tiny.pretrain(job)
    tiny.write(job, max_iter=12)
    run = job.train(snapshot=snapshot, weights=weights)
    tiny.expect_loaded(job, run, saved_loss)
