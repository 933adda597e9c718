"""forward(data=...) copies into the blob as it is shaped. It does not reshape the net."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import deployed

fault = Fault(
    id="input-not-batch-sized",
    title="forward() gets fewer images than the net's batch",
    family="python",
    source=Source("the check in _Net_forward, python/caffe/pycaffe.py"),
    record=Recorded("other batch"),
)


@fault.case(
    trigger=dict(prepare="pass", call="forward"),
    fixes={
        "reshape": dict(prepare='net.blobs["data"].reshape(*batch.shape)'),
        "forward-all": dict(call="forward_all"),
    },
)
def three_of_ten(job, prepare, call):
    batch = deployed.write(job, deployed.net(batch=10))
    run = job.python(f"""
        {deployed.LOAD}
        batch = np.load("batch.npy")
        {prepare}
        report(scores=net.{call}(data=batch)["score"])
    """)
    deployed.expect_scores(job, run, batch)
