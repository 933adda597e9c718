"""RMSProp keeps its own running average, so its constructor refuses any momentum."""

from caffe_faults import Fault, Recorded, SetField, Source, guessed, needs
from caffe_faults.nets import tiny

fault = Fault(
    id="rmsprop-with-momentum",
    title="Momentum is left in the solver after a switch to RMSProp",
    family="solver",
    source=Source("https://github.com/BVLC/caffe/pull/1870", fix_confirmed=True),
    record=Recorded("momentum refused"),
    needs=[needs.solver("RMSProp"), needs.solver("Adam")],
    culprit="momentum",
    edits=guessed(lambda job: [SetField(job.solver, "momentum", None)]),
)


@fault.case(
    trigger=dict(kind="RMSProp", momentum=0.9),
    fixes={"no-momentum": dict(momentum=None), "adam": dict(kind="Adam")},
)
def switched(job, kind, momentum):
    tiny.learn(job, type=kind, momentum=momentum, base_lr=0.003, rms_decay=0.9)
