"""Neither `make pycaffe` nor CMake's build installs the package into the interpreter."""

from caffe_faults import Fault, Recorded, Sign, Source
from caffe_faults.observed.installation import FailedImport

fault = Fault(
    id="pycaffe-not-on-path",
    title="Python does not find the caffe package",
    family="environment",
    source=Source("https://github.com/BVLC/caffe/issues/4389", fix_confirmed=True),
    record=Recorded("no pycaffe"),
    signs=[Sign(FailedImport, lambda seen: (seen.lacks, seen.name) == ("module", "caffe"))],
    not_run="Python fails before any of Caffe's code runs",
)
