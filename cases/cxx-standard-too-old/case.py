"""Caffe's Makefile passes no -std, so the compiler's default applies: C++98 before GCC 6."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import programs

fault = Fault(
    id="cxx-standard-too-old",
    title="A library's headers need a newer C++ than the build asks for",
    family="building",
    source=Source("https://github.com/CMU-Perceptual-Computing-Lab/openpose/issues/1037"),
    record=Recorded("c++ standard"),
    needs=[
        *programs.system_toolchain,
        programs.header("google/protobuf/io/coded_stream.h", "libprotobuf-dev"),
    ],
)


@fault.case(
    trigger=dict(standard="c++98"), fixes={"newer": dict(standard="c++17")}, devices=["cpu"]
)
def protobuf(job, standard):
    programs.varint(job, f"-std={standard}", "-Wfatal-errors")
