"""Layers and solvers register themselves from static objects, which nothing else refers to."""

from caffe_faults import Fault, Recorded, Source

fault = Fault(
    id="static-caffe-registers-nothing",
    title="A program linked to libcaffe.a knows no layer or solver type",
    family="building",
    source=Source("https://github.com/BVLC/caffe/issues/6743"),
    record=Recorded("empty registry"),
    not_run="no managed build has a static libcaffe",
)
