"""GPU ids count from 0 among the visible devices, so the number of devices is one too many."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import tiny

fault = Fault(
    id="gpu-invalid-device-ordinal",
    title="The GPU that is asked for does not exist",
    family="gpu",
    source=Source("https://github.com/weiliu89/caffe/issues/568"),
    record=Recorded("no such gpu"),
)


@fault.case(
    trigger=dict(exists=False),
    fixes={"gpu-0": dict(exists=True)},
    variants={via.replace("_", "-"): dict(via=via) for via in ("pycaffe", "flag", "device_id")},
    devices=["gpu"],
)
def train_on(job, via, exists):
    device = 0 if exists else job.target.gpu.count
    job.lmdb("train_lmdb", *tiny.pictures())
    job.net(tiny.classifier())
    job.solver(device_id=device if via == "device_id" else None)
    if via == "pycaffe":
        run = job.python(f'caffe.set_device({device})\ncaffe.get_solver("solver.prototxt").solve()')
    else:
        flags = [f"--gpu={device}"] if via == "flag" else []
        run = job.caffe("train", "--solver=solver.prototxt", *flags)
    job.expect_learning(run)
