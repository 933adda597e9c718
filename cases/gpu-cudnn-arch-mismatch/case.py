"""A cuDNN build gives every convolution to cuDNN, which refuses GPUs below compute capability 3."""

from caffe_faults import Fault, Need, Recorded, Source, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import XAVIER, conv

fault = Fault(
    id="gpu-cudnn-arch-mismatch",
    title="The GPU is too old for cuDNN",
    family="gpu-set-up",
    source=Source("https://github.com/rbgirshick/fast-rcnn/issues/44"),
    record=Recorded("unsupported gpu"),
)

old_gpu = Need(
    "a GPU below compute capability 3.0",
    lambda target: any(device.capability < (3, 0) for device in target.cuda.devices),
    "run it on a Fermi card",
)


@fault.case(
    trigger=dict(engine="DEFAULT"),
    fixes={"caffe-engine": dict(engine="CAFFE")},
    needs=[needs.physical_gpu, needs.cudnn_engine, old_gpu],
    devices=["gpu"],
)
def convolution(job, engine):
    job.lmdb("train_lmdb", *tiny.pictures())
    job.net(tiny.classifier(hidden=conv("conv1", "data", more=f"{XAVIER} engine: {engine}")))
    job.solver(base_lr=0.01)
    job.expect_learning(job.train())
