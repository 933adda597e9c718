"""Caffe imports a Python layer's module when it creates the layer, and loses the exception."""

import re

from caffe_faults import Fault, Recorded, Rewrite, Source, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, hdf5_feed, python_layer


def edits(job):
    """Only the commonest kind: Python 2's print."""
    for each in job.of_type("Python"):
        file = each.python_param.module.replace(".", "/") + ".py"
        statement = r"(?m)^([ \t]*print) +([^(>\s][^#\r\n]*?)(?=[ \t\r]*$)"
        yield Rewrite(file, re.sub(statement, r"\1(\2)", job.text(file)))


fault = Fault(
    id="python-layer-syntax-error",
    title="A Python layer's module does not compile",
    family="python",
    source=Source("GetPythonLayer, src/caffe/layer_factory.cpp"),
    record=Recorded("layer syntax"),
    needs=[needs.python_layers],
    edits=edits,
)
# With this import, Python 2 refuses the statement as Python 3 does.
MODULE = """
from __future__ import print_function

from tiny_layer import Halve


class Mine(Halve):
    def setup(self, bottom, top):
        {}
"""


@fault.case(
    trigger=dict(statement='print "ready"'), fixes={"function": dict(statement='print("ready")')}
)
def print_statement(job, statement):
    job.copy(tiny.PYTHON_LAYERS)
    job.write("mine.py", MODULE.format(statement))
    hidden = conv("conv1", "data") + python_layer("halved", "mine.Mine", "conv1")
    tiny.learn(job, tiny.classifier(hdf5_feed(), hidden, dense("score", "halved")))
