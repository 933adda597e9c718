"""The second argument, a threshold for a warning, was ignored from 3.6 on and then removed."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import programs

fault = Fault(
    id="protobuf-bytes-limit-argument",
    title="io.cpp does not compile with protobuf 3.18 or later",
    family="building",
    source=Source(
        "https://github.com/CMU-Perceptual-Computing-Lab/openpose/issues/2022", fix_confirmed=True
    ),
    record=Recorded("bytes limit"),
    needs=[
        *programs.system_toolchain,
        programs.header("google/protobuf/io/coded_stream.h", "libprotobuf-dev"),
    ],
)


@fault.case(
    trigger=dict(limits="1024, 512"), fixes={"one-argument": dict(limits="1024")}, devices=["cpu"]
)
def two_arguments(job, limits):
    common = programs.headers(job.target) / "google/protobuf/stubs/common.h"
    if programs.defined(common, "GOOGLE_PROTOBUF_VERSION") < 3_006_000:
        job.skip("before 3.6, protobuf has only the call of two arguments")
    programs.varint(job, statement=f"input.SetTotalBytesLimit({limits});")
