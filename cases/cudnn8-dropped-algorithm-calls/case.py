"""Caffe asks cuDNN for an algorithm within a workspace limit, by calls that version 8 lacks."""

from caffe_faults import Fault, Recorded, Source

fault = Fault(
    id="cudnn8-dropped-algorithm-calls",
    title="Caffe does not compile with cuDNN 8",
    family="building",
    source=Source("https://github.com/BVLC/caffe/issues/6970"),
    record=Recorded("algorithm calls"),
    not_run="it takes the headers of NVIDIA's cuDNN 8, and its fix a GPU",
)
