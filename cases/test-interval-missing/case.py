"""A test_iter makes a test net, and a test net needs to be told how often to run."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import tiny

fault = Fault(
    id="test-interval-missing",
    title="The solver has a test net and no test_interval",
    family="solver",
    source=Source("the check in Solver::InitTestNets, src/caffe/solver.cpp"),
    record=Recorded("no test_interval"),
    culprit="test_interval",
)


@fault.case(trigger=dict(interval=None), fixes={"interval": dict(interval=30)})
def validation(job, interval):
    tiny.write(job, tiny.classifier(tiny.TWO_FEEDS), test_iter=1, test_interval=interval)
    tiny.expect_validation(job, job.train())
