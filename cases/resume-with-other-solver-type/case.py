"""SGD keeps one history blob for each weight blob, and Adam and AdaDelta keep two."""

import re

from caffe_faults import Fault, Recorded, Source, needs
from caffe_faults.nets import tiny

fault = Fault(
    id="resume-with-other-solver-type",
    title="A snapshot is resumed with another solver type or net",
    family="weights",
    source=Source("SGDSolver::RestoreSolverStateFromBinaryProto, src/caffe/solvers/sgd_solver.cpp"),
    record=Recorded("other solver"),
    needs=[needs.solver("Adam")],
    culprit=re.compile(r"(?:Resuming|solver status) from (?P<file>.+)"),
)


@fault.case(
    trigger=dict(kind="Adam", start=dict(snapshot="base_iter_10.solverstate")),
    fixes={
        "same-type": dict(kind="SGD"),
        "weights": dict(start=dict(weights="base_iter_10.caffemodel")),
    },
)
def sgd_to_adam(job, kind, start):
    saved_loss = tiny.pretrain(job)
    tiny.write(job, type=kind, base_lr=0.001, momentum=0.9, max_iter=12)
    tiny.expect_loaded(job, job.train(**start), saved_loss)
