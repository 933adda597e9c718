"""caffe.proto always has the CUDNN engine, so the net parses. The layer cannot then be made."""

import re

from caffe_faults import Fault, Need, Recorded, Rewrite, Source
from caffe_faults.nets.layers import conv, inputs


def edits(job):
    file = job.culprit.file or ""
    yield Rewrite(file, re.sub(r"(\bengine *: *)CUDNN", r"\1DEFAULT", job.text(file)))


fault = Fault(
    id="cudnn-engine-not-in-build",
    title="A layer asks for engine: CUDNN, and Caffe was built without it",
    family="gpu-set-up",
    source=Source("GetConvolutionLayer, src/caffe/layer_factory.cpp"),
    record=Recorded("no cudnn engine"),
    needs=[Need("a Caffe without cuDNN", lambda target: not target.cudnn, "use --caffe conda")],
    edits=edits,
)


@fault.case(trigger=dict(engine="engine: CUDNN"), fixes={"default-engine": dict(engine="")})
def doubling(job, engine):
    settings = f"weight_filler {{ value: 2 }} {engine}"
    job.net(inputs(data=(1, 1, 1, 2)), conv("out", "data", 1, 1, more=settings))
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["data"].data.flat = [1, 2]
        report(out=net.forward()["out"].ravel())
    """)
    job.expect_close(run["out"], [2, 4], "the output")
