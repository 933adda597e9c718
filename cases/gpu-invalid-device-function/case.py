"""A kernel runs only on a GPU that it has machine code for, or PTX that the driver can compile."""

from caffe_faults import Fault, Recorded, Source

fault = Fault(
    id="gpu-invalid-device-function",
    title="Caffe's kernels were not compiled for this GPU",
    family="gpu-set-up",
    source=Source("https://github.com/facebookarchive/C3D/issues/81", fix_confirmed=True),
    record=Recorded("no code for gpu"),
    not_run="its trigger and its fix are two builds for one physical GPU; "
    "`caffe-faults doctor` recognises a build that has it",
)
