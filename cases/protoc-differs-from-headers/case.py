"""Generated code uses protobuf's internals, so it checks the version of the headers."""

from caffe_faults import Fault, Need, Recorded, Source
from caffe_faults.nets import programs

SOURCE = """
    #include <cstdio>
    #include "phase.pb.h"

    int main() { std::printf("%d\\n", TEST); }
"""
OTHER = programs.other_version("libprotobuf 3.21.12", "google/protobuf/message.h")


def is_older(target):
    common = programs.prefix(target) / "include/google/protobuf/stubs/common.h"
    return (
        OTHER.suits(target.python)
        and 0 < programs.defined(common, "GOOGLE_PROTOBUF_VERSION") < 3_021_000
    )


fault = Fault(
    id="protoc-differs-from-headers",
    title="caffe.pb.h is from another protobuf than the headers",
    family="building",
    source=Source("https://github.com/BVLC/caffe/issues/6527"),
    record=Recorded("two protobufs"),
    needs=[
        Need("a conda environment with a protobuf before 3.21", is_older, "use --caffe conda"),
        programs.not_emulated,
        programs.compiler,
    ],
)


@fault.case(trigger=dict(own=False), fixes={"one-protobuf": dict(own=True)}, devices=["cpu"])
def conda_first(job, own):
    lite = 'syntax = "proto2"; option optimize_for = LITE_RUNTIME;'  # far fewer headers
    job.write("phase.proto", f"{lite} enum Phase {{ TRAIN = 0; TEST = 7; }}\n")
    job.program(programs.prefix(job.target) / "bin/protoc", "--cpp_out=.", "phase.proto")
    home = programs.prefix(job.target) if own else job.download(OTHER)
    flags = [f"-I{home}/include", *programs.own_libraries(job.target), "-lprotobuf"]
    programs.build(job, "main.cpp", SOURCE, "-Wfatal-errors", *flags)
    programs.expect_output(job, 7)
