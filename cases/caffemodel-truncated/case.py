"""A model that ends in the middle of a layer is not a valid protobuf message."""

from caffe_faults import Fault, Recorded, Sign, Source
from caffe_faults.nets import tiny
from caffe_faults.observed.files import WrongFile

fault = Fault(
    id="caffemodel-truncated",
    title="The .caffemodel is incomplete",
    family="weights",
    source=Source("https://github.com/BVLC/caffe/issues/3230", fix_confirmed=True),
    record=Recorded("damaged model"),
    signs=[Sign(WrongFile, lambda file: file == WrongFile("weights", "cut off"))],
)


@fault.case(trigger=dict(fraction=0.5), fixes={"whole-file": dict(fraction=1)})
def half_a_download(job, fraction):
    saved_loss = tiny.pretrain(job)
    model = job.path("base_iter_10.caffemodel").read_bytes()
    job.write("base.caffemodel", model[: int(len(model) * fraction)])
    tiny.write(job, max_iter=2)
    run = job.train(weights="base.caffemodel")
    tiny.expect_loaded(job, run, saved_loss)
