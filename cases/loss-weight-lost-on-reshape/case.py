"""A loss weight is kept in its blob's gradient, which is replaced by zeros when the blob grows."""

from caffe_faults import Fault, Silent, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import inputs, layer

GONE = Silent("no-gradient", "After a reshape the blob adds nothing to the loss or the gradient")

fault = Fault(
    id="loss-weight-lost-on-reshape",
    title="A loss_weight on a blob of several elements is lost when the blob grows",
    family="caffe-bugs",
    source=Source("Layer::SetLossWeights, which runs only at set-up, include/caffe/layer.hpp"),
    cause="The weight is written once into the blob's diff, and a larger blob gets a new diff.",
    fix="Sum the blob with a Reduction layer, and put the loss_weight on that.",
    needs=[needs.layer("Reduction")],
    symptoms=[GONE],
)
SQUARES = "power_param { power: 2 }"
DIRECT = layer("cost", "Power", "data", body=f"{SQUARES} loss_weight: 1")
SUMMED = layer("squares", "Power", "data", body=SQUARES)
SUMMED += layer("cost", "Reduction", "squares", body="loss_weight: 1")


@fault.case(trigger=dict(cost=DIRECT), fixes={"reduction": dict(cost=SUMMED)})
def larger_batch(job, cost):
    job.net("force_backward: true\n", inputs(data=(1, 2)), cost)
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        net.blobs["data"].reshape(2, 2)
        net.blobs["data"].data[...] = 3
        net.forward()
        net.backward()
        report(gradient=net.blobs["data"].diff)
    """)
    job.observe(GONE, not np.any(run["gradient"]), "the gradient is all zeros")
    job.expect_close(run["gradient"], np.full((2, 2), 6), "the gradient")
