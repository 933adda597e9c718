"""Most forks' libcaffe has the same name, so the loader takes whichever it meets first."""

from caffe_faults import Fault, Recorded, Source

fault = Fault(
    id="libcaffe-of-another-build",
    title="pycaffe or a tool gets the libcaffe of another Caffe",
    family="environment",
    source=Source("https://github.com/yosinski/deep-visualization-toolbox/issues/57"),
    record=Recorded("another caffe"),
    not_run="it takes two builds of different forks",
)
