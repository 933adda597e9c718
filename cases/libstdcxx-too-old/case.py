"""A process has one libstdc++, and the first that is loaded must serve all of its code."""

from caffe_faults import Fault, Recorded, Source

fault = Fault(
    id="libstdcxx-too-old",
    title="Anaconda's or MATLAB's libstdc++ is too old for Caffe",
    family="environment",
    source=Source("the version check in the dynamic loader"),
    record=Recorded("old runtime"),
    not_run="it takes a libstdc++ that is older than the compiler",
)
