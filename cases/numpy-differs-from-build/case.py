"""An extension checks, as it loads, that NumPy has the C interface that it was compiled for."""

from caffe_faults import Fault, Recorded, Source

fault = Fault(
    id="numpy-differs-from-build",
    title="pycaffe was compiled for another NumPy",
    family="environment",
    source=Source("https://github.com/BVLC/caffe/issues/4096"),
    record=Recorded("another numpy"),
    not_run="it takes a second NumPy, and the SciPy and scikit-image that go with it",
)
