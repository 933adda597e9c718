"""Caffe links ATLAS unless BLAS names another."""

from caffe_faults import Fault, Need, Recorded, Source
from caffe_faults.nets import programs

SOURCE = """
    #include <stdio.h>
    #include <cblas.h>

    int main(void) {
      const float values[] = {1, 2, 3};
      printf("%g\\n", cblas_sdot(3, values, 1, values, 1));
    }
"""
OPENBLAS = Need(
    "OpenBLAS",
    lambda target: programs.toolchain(target).find_library(["openblas"]),
    "install libopenblas-dev",
)


fault = Fault(
    id="atlas-not-installed",
    title="The linker does not find -lcblas or -latlas",
    family="building",
    source=Source("BLAS in Caffe's Makefile"),
    record=Recorded("blas library name"),
    needs=[*programs.system_toolchain, OPENBLAS],
)


@fault.case(
    trigger=dict(libraries=["-lcblas", "-latlas"]),
    fixes={"open": dict(libraries=["-lopenblas"])},
    devices=["cpu"],
)
def default_blas(job, libraries):
    programs.build(job, "main.c", SOURCE, *libraries)
    programs.expect_output(job, 14)
