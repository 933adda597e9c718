"""nvcc parses the host compiler's headers itself, so each CUDA takes only the GCCs of its day."""

from caffe_faults import Fault, Recorded, Source

fault = Fault(
    id="nvcc-host-compiler-too-new",
    title="nvcc refuses the system's GCC",
    family="building",
    source=Source("the check in CUDA's host_config.h"),
    record=Recorded("host compiler"),
    not_run="it takes an old CUDA toolkit and two compilers",
)
