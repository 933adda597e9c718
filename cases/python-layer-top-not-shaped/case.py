"""A top has no axes until its layer gives it a shape, and the next layer asks for one."""

from caffe_faults import Fault, Recorded, Source, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, python_layer

fault = Fault(
    id="python-layer-top-not-shaped",
    title="A Python layer does not shape its top",
    family="python",
    source=Source("the check in Blob::CanonicalAxisIndex, include/caffe/blob.hpp"),
    record=Recorded("top without shape"),
    needs=[needs.python_layers],
)


@fault.case(
    trigger=dict(reshape="pass"),
    fixes={"reshape": dict(reshape="top[0].reshape(*bottom[0].data.shape)")},
)
def empty_reshape(job, reshape):
    tiny.python_layer_with(job, "reshape(self, bottom, top)", reshape)
    hidden = conv("conv1", "data") + python_layer("halved", "mine.Mine", "conv1")
    tiny.learn(job, tiny.classifier(hidden=hidden, score=dense("score", "halved")))
