"""Each layer type says how many bottoms it takes, and set-up checks that first."""

from caffe_faults import Fault, Recorded, SetField, Source
from caffe_faults.nets import deployed
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import layer


def edits(job):
    if job.layer and job.layer.type == "SoftmaxWithLoss" and len(job.layer.bottom) == 1:
        if "--model" in job.flags and not any("label" in each.top for each in job.layers):
            yield SetField(job.layer, "type", "Softmax")
        yield SetField(job.layer, "bottom", [*job.layer.bottom, "label"])
    if job.layer and job.layer.type == "Softmax" and len(job.layer.bottom) == 2:
        yield SetField(job.layer, "type", "SoftmaxWithLoss")


fault = Fault(
    id="wrong-number-of-bottoms",
    title="A layer has more or fewer bottoms than its type takes",
    family="wiring",
    source=Source("the check in Layer::CheckBlobCounts, include/caffe/layer.hpp"),
    record=Recorded("bottom count"),
    edits=edits,
)


@fault.case(trigger=dict(kind="SoftmaxWithLoss"), fixes={"softmax": dict(kind="Softmax")})
def loss_in_deploy_net(job, kind):
    batch = deployed.write(job, deployed.net() + layer("prob", kind, "score"))
    run = job.python(f"""
        {deployed.LOAD}
        report(output=net.forward(data=np.load("batch.npy"))["prob"])
    """)
    odds = np.exp(deployed.scores(batch))
    job.expect_close(run["output"], odds / odds.sum(1, keepdims=True), "the probabilities")
