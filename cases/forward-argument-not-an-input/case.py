"""forward(data=...) takes exactly the net's inputs, and a data layer's top is not one."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import deployed, tiny
from caffe_faults.nets.layers import dense, lmdb_feed

fault = Fault(
    id="forward-argument-not-an-input",
    title="forward() is given a blob that is not an input of the net",
    family="python",
    source=Source("the check in _Net_forward, python/caffe/pycaffe.py"),
    record=Recorded("not an input"),
)
TRAINING_NET = lmdb_feed(batch=3) + dense("score", "data")
DEPLOY_NET = deployed.net()


@fault.case(
    trigger=dict(text=TRAINING_NET),
    fixes={"deploy-net": dict(text=DEPLOY_NET)},
    variant="training-net",
)
@fault.case(trigger=dict(name="image"), fixes={"its-name": dict(name="data")}, variant="other-name")
def predict(job, text=DEPLOY_NET, name="data"):
    job.lmdb("train_lmdb", *tiny.pictures())
    batch = deployed.write(job, text)
    script = f'{deployed.LOAD}\nreport(scores=net.forward({name}=np.load("batch.npy"))["score"])'
    deployed.expect_scores(job, job.python(script), batch)
