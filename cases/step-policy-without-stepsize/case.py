"""The step policy divides the iteration by stepsize, whose default is 0."""

from caffe_faults import Fault, Recorded, Silent, Source
from caffe_faults.nets import logged, tiny

NEVER_STEPS = Silent(
    "never-steps", "Expected of older builds on arm64, where x / 0 is 0: the rate never drops"
)

fault = Fault(
    id="step-policy-without-stepsize",
    title='lr_policy "step" has no stepsize',
    family="solver",
    source=Source("https://github.com/BVLC/caffe/issues/4946", fix_confirmed=True),
    record=Recorded("no stepsize"),
    upstream="BVLC/caffe c23b3563f, which checks stepsize",
    culprit="stepsize",
    symptoms=[NEVER_STEPS],
)


@fault.case(trigger=dict(stepsize=None), fixes={"stepsize": dict(stepsize=20)})
def step(job, stepsize):
    run = tiny.learn(job, lr_policy="step", gamma=0.1, stepsize=stepsize)
    rates = logged.rates(run)
    job.observe_close(NEVER_STEPS, rates, 0.05, "the learning rate never drops")
    job.expect_close(rates, [0.05] * 20 + [0.005] * 10, "the learning rates")
