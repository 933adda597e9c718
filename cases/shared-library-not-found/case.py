"""The linker finds a library through -L, which the loader knows nothing of."""

from caffe_faults import Fault, Recorded, Sign, Source
from caffe_faults.observed.installation import FailedImport

fault = Fault(
    id="shared-library-not-found",
    title="A library that Caffe was linked to is not found when it starts",
    family="environment",
    source=Source("the check in the dynamic loader"),
    record=Recorded("off the path"),
    signs=[Sign(FailedImport, lambda seen: seen.lacks == "library")],
    not_run="the loader fails before any of Caffe's code runs",
)
