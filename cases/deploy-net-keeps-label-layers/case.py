"""A deploy net has no data layer, so nothing makes the labels that Accuracy and the loss take."""

from caffe_faults import Fault, Recorded, RemoveLayer, Source
from caffe_faults.nets import deployed
from caffe_faults.nets.layers import accuracy


def edits(job):
    if "--model" in job.flags:
        yield [RemoveLayer(each) for each in job.layers if "label" in each.bottom]


fault = Fault(
    id="deploy-net-keeps-label-layers",
    title="A deploy net still has a layer that takes the labels",
    family="wiring",
    source=Source("https://github.com/AlfredXiangWu/face_verification_experiment/issues/70"),
    record=Recorded("labels in deploy"),
    edits=edits,
)


@fault.case(trigger=dict(last=accuracy()), fixes={"removed": dict(last="")})
def with_accuracy(job, last):
    batch = deployed.write(job, deployed.net() + last)
    run = job.python(f"""
        {deployed.LOAD}
        report(scores=net.forward(data=np.load("batch.npy"))["score"])
    """)
    deployed.expect_scores(job, run, batch)
