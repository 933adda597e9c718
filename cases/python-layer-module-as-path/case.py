"""python_param.module goes to Python's import as it is."""

from caffe_faults import Fault, Recorded, Source, general, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, hdf5_feed, python_layer

fault = Fault(
    id="python-layer-module-as-path",
    title="python_param.module is a file's path",
    family="python",
    source=Source("https://github.com/BVLC/caffe/issues/4869"),
    record=Recorded("module as path"),
    needs=[needs.python_layers],
    edits=general("path"),
)


@fault.case(trigger=dict(module="layers/tiny_layer.py"), fixes={"name": dict(module="tiny_layer")})
def path(job, module):
    job.write("layers/tiny_layer.py", tiny.PYTHON_LAYERS.read_bytes())
    hidden = conv("conv1", "data") + python_layer("halved", f"{module}.Halve", "conv1")
    # An LMDB's reading thread could log in the middle of Python's message.
    tiny.write(job, tiny.classifier(hdf5_feed(), hidden, dense("score", "halved")))
    job.expect_learning(job.train(python_path=["layers"]))
