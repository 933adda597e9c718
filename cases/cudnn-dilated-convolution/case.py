"""Caffe gives a dilated convolution to its own engine, unless the net insists on cuDNN."""

from caffe_faults import Fault, Recorded, Source, needs
from caffe_faults.nets.layers import conv, inputs

fault = Fault(
    id="cudnn-dilated-convolution",
    title="A dilated convolution asks for engine: CUDNN",
    family="gpu",
    source=Source("GetConvolutionLayer, src/caffe/layer_factory.cpp"),
    record=Recorded("cudnn dilation"),
    needs=[needs.cudnn_engine, needs.field("ConvolutionParameter.dilation")],
)


@fault.case(trigger=dict(engine="engine: CUDNN"), fixes={"default-engine": dict(engine="")})
def every_other_pixel(job, engine):
    settings = f"dilation: 2 weight_filler {{ value: 1 }} {engine}"
    job.net(inputs(data=(1, 1, 3, 3)), conv("out", "data", 1, 2, more=settings))
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["data"].data.flat = 2.0 ** np.arange(9)
        report(out=net.forward()["out"].ravel())
    """)
    job.expect_close(run["out"], [1 + 4 + 64 + 256], "the sum of the corners")
