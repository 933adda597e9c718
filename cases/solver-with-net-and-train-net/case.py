"""Exactly one field of the solver says what is trained."""

from caffe_faults import Error, Fault, SetField, Source, guessed
from caffe_faults.nets import tiny

fault = Fault(
    id="solver-with-net-and-train-net",
    title="The solver has both net and train_net",
    family="solver",
    source=Source("the check in Solver::InitTrainNet, src/caffe/solver.cpp"),
    cause="Solvers of two styles were merged: `net` serves both phases, and train_net only one.",
    fix="Keep `net` alone, or train_net with any test_net.",
    culprit="train_net",
    symptoms=[Error("two", "SolverParameter must not contain more than one of these fields")],
    edits=guessed(
        lambda job: [SetField(job.solver, field, None) for field in ("train_net", "net")]
    ),
)


@fault.case(
    trigger=dict(net="net.prototxt", train_net="net.prototxt"),
    fixes={"net": dict(train_net=None), "train-net": dict(net=None)},
)
def both(job, **nets):
    tiny.write(job)
    job.solver(**nets)
    job.expect_learning(job.train())
