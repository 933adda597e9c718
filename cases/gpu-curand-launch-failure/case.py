"""cuRAND ships compiled kernels, and an old toolkit's has none for a later generation of GPU."""

from caffe_faults import Fault, Recorded, Source

fault = Fault(
    id="gpu-curand-launch-failure",
    title="cuRAND cannot launch on a GPU that is newer than the toolkit",
    family="gpu-set-up",
    source=Source("https://github.com/BVLC/caffe/issues/4324"),
    record=Recorded("toolkit older than gpu"),
    not_run="its trigger and its fix are builds with two CUDA toolkits, "
    "on a physical GPU that only the newer supports",
)
