"""Each layer type says how many bottoms it takes, and set-up checks that first."""

from caffe_faults import Error, Fault, SetField, Sign, Source
from caffe_faults.nets import deployed
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import layer
from caffe_faults.observed.log import LoggedCause, of_kind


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
    cause="The bottoms are those of another type, as when a deploy net keeps SoftmaxWithLoss "
    "without its label. Or the net is from a fork whose layer takes more.",
    fix="Use the type that goes with the bottoms: Softmax in a deploy net. A fork's net needs "
    "that fork.",
    symptoms=[
        Error(
            "exact",
            "ExactNumBottomBlobs() == bottom.size() ({2} vs. {1}) "
            "{SoftmaxWithLoss} Layer takes {2} bottom blob(s) as input",
        )
    ],
    signs=[Sign(LoggedCause, of_kind("bottom count"))],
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
