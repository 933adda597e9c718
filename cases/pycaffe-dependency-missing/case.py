"""`import caffe` loads caffe.io and caffe_pb2, and with them packages that no build installs."""

from caffe_faults import Fault, Recorded, Sign, Source
from caffe_faults.observed.installation import FailedImport

OWN = ("caffe", "_caffe", "proto")

fault = Fault(
    id="pycaffe-dependency-missing",
    title="A package that pycaffe imports is not installed",
    family="environment",
    source=Source("https://github.com/BVLC/caffe/issues/5716"),
    record=Recorded("pycaffe dependency"),
    signs=[Sign(FailedImport, lambda seen: seen.lacks == "module" and seen.name not in OWN)],
    not_run="it takes an interpreter that cannot import caffe, and that cannot be a target",
)
