"""A solver state holds no weights, only the path that its model had when it was written."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import tiny

fault = Fault(
    id="solverstate-without-its-model",
    title="The snapshot's .caffemodel has been moved",
    family="weights",
    source=Source("SGDSolver::RestoreSolverStateFromBinaryProto, src/caffe/solvers/sgd_solver.cpp"),
    record=Recorded("state without model"),
)


@fault.case(
    trigger=dict(moved=("solverstate", "caffemodel")),
    fixes={"model-back": dict(moved=("solverstate",))},
)
def tidied_away(job, moved):
    saved_loss = tiny.pretrain(job)
    for kind in moved:
        job.path(f"base_iter_10.{kind}").rename(job.path(f"moved/base_iter_10.{kind}"))
    tiny.write(job, max_iter=12)
    run = job.train(snapshot="moved/base_iter_10.solverstate")
    tiny.expect_loaded(job, run, saved_loss)
