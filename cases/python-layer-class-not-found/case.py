"""python_param.layer is looked up in the module as an attribute. It is not the layer's name."""

import re

from caffe_faults import Fault, Guess, Recorded, SetField, Source, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, hdf5_feed, python_layer


def edits(job):
    if job.layer:
        wanted = job.layer.python_param
        text = job.text(wanted.module.replace(".", "/") + ".py")
        classes = re.findall(r"(?m)^class (\w+)\(", text)
        alike = [name for name in classes if wanted.layer.lower() in name.lower()]
        for name in alike or classes * (len(classes) == 1):
            edit = SetField(job.layer, "python_param.layer", name)
            yield edit if name.lower() == wanted.layer.lower() else Guess(edit)


fault = Fault(
    id="python-layer-class-not-found",
    title="A Python layer's module has no class of that name",
    family="python",
    source=Source("GetPythonLayer, src/caffe/layer_factory.cpp"),
    record=Recorded("no layer class"),
    needs=[needs.python_layers],
    edits=edits,
)


@fault.case(trigger=dict(name="halve"), fixes={"class-name": dict(name="Halve")})
def wrong_case(job, name):
    job.copy(tiny.PYTHON_LAYERS)
    hidden = conv("conv1", "data") + python_layer("halved", f"tiny_layer.{name}", "conv1")
    tiny.learn(job, tiny.classifier(hdf5_feed(), hidden, dense("score", "halved")))
