"""A layer with a stage in its include rule is dropped from every net that lacks that stage."""

from caffe_faults import Fault, Recorded, Sign, Source, general
from caffe_faults.nets import tiny
from caffe_faults.observed.job import LeftOut

fault = Fault(
    id="test-data-layer-filtered-out",
    title="The test net's data layer needs a stage that nothing selects",
    family="wiring",
    source=Source("https://github.com/BVLC/caffe/issues/4657"),
    record=Recorded("stage filters data"),
    signs=[Sign(LeftOut)],
    edits=general("phase"),
)


@fault.case(
    trigger=dict(rule='phase: TEST stage: "val"', state=None),
    fixes={"test-state": dict(state={"stage": "val"}), "no-stage": dict(rule="phase: TEST")},
)
def stage(job, rule, state):
    feeds = tiny.TWO_FEEDS.replace("phase: TEST", rule)
    tiny.expect_validation(
        job, tiny.learn(job, tiny.classifier(feeds), test_state=state, **tiny.VALIDATE)
    )
