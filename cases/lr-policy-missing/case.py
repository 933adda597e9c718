"""lr_policy has no default, and is first looked at when the first update is applied."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import tiny

fault = Fault(
    id="lr-policy-missing",
    title="The solver has no lr_policy",
    family="solver",
    source=Source("the check in SGDSolver::GetLearningRate, src/caffe/solvers/sgd_solver.cpp"),
    record=Recorded("no policy"),
    culprit="lr_policy",
)


@fault.case(trigger=dict(policy=None), fixes={"fixed": dict(policy="fixed")})
def adam(job, policy):
    tiny.learn(job, **tiny.adaptive(job), lr_policy=policy)
