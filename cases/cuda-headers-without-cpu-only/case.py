"""Caffe's headers include CUDA's unless CPU_ONLY is defined, however libcaffe was built."""

from caffe_faults import Fault, Need, Recorded, Source, needs
from caffe_faults.nets import programs

SOURCE = """
    #include <cstdio>
    #include <caffe/util/device_alternate.hpp>

    int main() {
    #ifdef STUB_GPU
      std::puts("stubs");
    #endif
    }
"""


def headers(target):
    folders = (root / "include" for root in target.library.parents[:3])
    return next((each for each in folders if (each / "caffe/blob.hpp").exists()), None)


fault = Fault(
    id="cuda-headers-without-cpu-only",
    title="The compiler does not find cublas_v2.h",
    family="building",
    source=Source("the #ifdef in include/caffe/util/device_alternate.hpp"),
    record=Recorded("cuda header"),
    needs=[
        programs.compiler,
        needs.cpu_only_build,
        Need("Caffe's headers", headers, "use a build tree, or --caffe conda"),
    ],
)


@fault.case(trigger=dict(flags=[]), fixes={"cpu-only": dict(flags=["-DCPU_ONLY"])}, devices=["cpu"])
def own_program(job, flags):
    if (programs.headers(job.target) / "cublas_v2.h").exists():
        job.skip("CUDA's headers are on this machine's include path")
    programs.build(job, "main.cpp", SOURCE, f"-I{headers(job.target)}", *flags)
    programs.expect_output(job, "stubs")
