"""Makefile.config.example compiles for every GPU of 2017, from compute_20 on."""

import shutil

from caffe_faults import Fault, Need, Recorded, Source
from caffe_faults.nets import programs


def is_built_with_nvcc(target):
    return any(path.name.startswith("libcublas") for path in target.libraries)


fault = Fault(
    id="nvcc-architecture-dropped",
    title="nvcc refuses compute_20",
    family="building",
    source=Source("CUDA_ARCH in Caffe's Makefile.config.example"),
    record=Recorded("dropped architecture"),
    needs=[
        Need("a Caffe built with CUDA", is_built_with_nvcc, "use --caffe cuda"),
        Need("nvcc", lambda _: shutil.which("nvcc"), "put CUDA's bin folder on PATH"),
        programs.compiler,
    ],
)


@fault.case(trigger=dict(arch=20), fixes={"later": dict(arch=75)}, devices=["cpu"])
def example_list(job, arch):
    if "compute_75" not in job.program("nvcc", "--help").log:
        job.skip("this nvcc is older than CUDA 10")
    job.write("twice.cu", 'extern "C" __global__ void twice(float* x) { x[threadIdx.x] *= 2; }\n')
    target = f"-gencode=arch=compute_{arch},code=compute_{arch}"
    host = f"-ccbin={programs.toolchain(job.target).compiler}"
    job.program("nvcc", host, "-ptx", target, "twice.cu")
    code = job.path("twice.ptx").read_text()
    job.expect(
        f".target sm_{arch}" in code and ".entry twice" in code, "the kernel is not in the PTX"
    )
