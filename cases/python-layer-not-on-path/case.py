"""A Python layer's module is found as any import is. The prototxt's folder is not searched."""

from caffe_faults import Fault, Recorded, Source, general, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, hdf5_feed, python_layer

fault = Fault(
    id="python-layer-not-on-path",
    title="A Python layer's module is not on PYTHONPATH",
    family="python",
    source=Source("GetPythonLayer, src/caffe/layer_factory.cpp"),
    record=Recorded("no layer module"),
    needs=[needs.python_layers],
    edits=general("path"),
)


@fault.case(trigger=dict(folders=[]), fixes={"pythonpath": dict(folders=["layers"])})
def subfolder(job, folders):
    job.write("layers/tiny_layer.py", tiny.PYTHON_LAYERS.read_bytes())
    hidden = conv("conv1", "data") + python_layer("halved", "tiny_layer.Halve", "conv1")
    # An LMDB's reading thread could log in the middle of Python's message.
    tiny.write(job, tiny.classifier(hdf5_feed(), hidden, dense("score", "halved")))
    job.expect_learning(job.train(python_path=folders))
