"""cuDNN changed its calls in most versions, and a fork keeps the cudnn.hpp of its day."""

from caffe_faults import Fault, Recorded, Source

fault = Fault(
    id="old-fork-with-newer-cudnn",
    title="An old fork does not compile with a later cuDNN",
    family="building",
    source=Source("https://github.com/rbgirshick/py-faster-rcnn/issues/397"),
    record=Recorded("newer cudnn"),
    not_run="it takes the headers of NVIDIA's cuDNN, and its fix a GPU",
)
