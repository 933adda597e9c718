"""A hand-written training loop calls solver.update(), which pycaffe has never had."""

from caffe_faults import Fault, Recorded, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import hdf5_feed, softmax_loss

fault = Fault(
    id="solver-has-no-update",
    title="solver.update() does not exist",
    family="python",
    source=Source("Stack Overflow, November 2017, pycaffe with an Adam solver"),
    record=Recorded("no update"),
    upstream="BVLC/caffe cc1c8fb46, which adds Solver.apply_update",
)

BY_HAND = "solver.net.forward(); solver.net.backward(); "


@fault.case(
    trigger=dict(step=BY_HAND + "solver.update()"),
    fixes={
        "step": dict(step="solver.step(1)"),
        "apply-update": dict(step=BY_HAND + "solver.apply_update()"),
    },
)
def adam(job, step):
    if "apply_update" in step:
        job.require(needs.call("Solver.apply_update"))
    tiny.write_hdf5(job)
    # The gradient must dwarf Adam's delta, which NVIDIA's fork keeps at 1e-4 or more.
    job.net(tiny.classifier(feed=hdf5_feed(), loss=softmax_loss(body="loss_weight: 100")))
    job.solver(**tiny.adaptive(job))
    run = job.python(f"""
        solver = caffe.get_solver("solver.prototxt")
        bias = solver.net.params["score"][1]
        solver.net.forward()
        report(probabilities=np.exp(solver.net.blobs["score"].data))
        {step}
        report(bias=bias.data)
    """)
    # An adaptive solver's first step moves each weight by the learning rate, against its gradient.
    probabilities = np.array(run["probabilities"])
    gradient = (probabilities / probabilities.sum(1, keepdims=True)).mean(0) - 1 / tiny.CLASSES
    job.expect_close(run["bias"], -0.01 * np.sign(gradient), "the bias after one step", 1e-2)
