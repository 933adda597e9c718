"""Boost.Python's init_module takes a PyModuleDef on Python 3, so Python 2's library lacks it."""

from caffe_faults import Fault, Recorded, Sign, Source
from caffe_faults.observed.installation import FailedImport

fault = Fault(
    id="import-boost-python-symbol",
    title="pycaffe is linked to the Boost.Python of another Python",
    family="environment",
    source=Source("https://github.com/BVLC/caffe/issues/6648"),
    record=Recorded("boost for another python"),
    signs=[Sign(FailedImport, lambda seen: "5boost6python" in seen.name)],
    not_run="it takes a pycaffe that was linked wrongly, and such a build cannot be a target",
)
