"""`net` serves both phases. `train_net` makes no test net, and test_iter counts test nets."""

from caffe_faults import Fault, Guess, Recorded, SetField, Source
from caffe_faults.nets import tiny


def edits(job):
    """A net with no data layer for the TEST phase would be tested on its training data."""
    rules = (rule for each in job.layers if not each.bottom for rule in each.include)
    if (net := job.solver.train_net) and any(rule.phase == 1 for rule in rules):
        yield [SetField(job.solver, "net", net), SetField(job.solver, "train_net", None)]
    yield Guess(SetField(job.solver, "test_iter", None))


fault = Fault(
    id="test-iter-without-test-net",
    title="test_iter is set, and the solver has only a train_net",
    family="solver",
    source=Source("https://github.com/TheLegendAli/DeepLab-Context2/issues/15"),
    record=Recorded("test_iter count"),
    culprit="test_iter",
    edits=edits,
)


@fault.case(
    trigger=dict(net=None, train_net="net.prototxt"),
    fixes={
        "net": dict(net="net.prototxt", train_net=None),
        "test-net": dict(test_net="net.prototxt"),
    },
)
def train_net(job, **nets):
    tiny.write(job, tiny.classifier(tiny.TWO_FEEDS))
    job.solver(**nets, **tiny.VALIDATE)
    tiny.expect_validation(job, job.train())
