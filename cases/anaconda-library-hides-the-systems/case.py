"""Anaconda's lib folder, added for libpython, holds its own copy of many system libraries."""

from caffe_faults import Fault, Recorded, Source

fault = Fault(
    id="anaconda-library-hides-the-systems",
    title="The system's OpenCV does not link while Anaconda is on the library path",
    family="building",
    source=Source("PYTHON_LIB in Caffe's Makefile.config.example"),
    record=Recorded("shadowed"),
    not_run="it takes an Anaconda of 2019 or earlier",
)
