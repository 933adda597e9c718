"""Exactly one field of the solver says what is trained."""

from caffe_faults import Fault, Recorded, SetField, Source, guessed
from caffe_faults.nets import tiny

fault = Fault(
    id="solver-with-net-and-train-net",
    title="The solver has both net and train_net",
    family="solver",
    source=Source("the check in Solver::InitTrainNet, src/caffe/solver.cpp"),
    record=Recorded("two train nets"),
    culprit="train_net",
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
