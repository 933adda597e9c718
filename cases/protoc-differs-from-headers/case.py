"""Generated code uses protobuf's internals, so it checks the version of the headers."""

import shutil

from caffe_faults import Fault, Need, Recorded, Source
from caffe_faults.nets import programs

SOURCE = """
    #include <cstdio>
    #include "phase.pb.h"

    int main() { std::printf("%d\\n", TEST); }
"""


def own_protoc(target):
    own = programs.prefix(target) / "bin/protoc"
    return own if own.exists() and not str(own).startswith("/usr/") else None


fault = Fault(
    id="protoc-differs-from-headers",
    title="caffe.pb.h is from another protobuf than the headers",
    family="building",
    source=Source("https://github.com/BVLC/caffe/issues/6527"),
    record=Recorded("two protobufs"),
    needs=[
        programs.compiler,
        programs.system_header(
            "google/protobuf/message.h", "libprotobuf-dev and protobuf-compiler"
        ),
        Need("a protoc of the interpreter's own", own_protoc, "use --caffe conda"),
    ],
)


@fault.case(trigger=dict(own=True), fixes={"system-protoc": dict(own=False)}, devices=["cpu"])
def conda_first(job, own):
    if not shutil.which("/usr/bin/protoc"):
        job.skip("needs the system's protoc: install protobuf-compiler")
    lite = 'syntax = "proto2"; option optimize_for = LITE_RUNTIME;'  # far fewer headers
    job.write("phase.proto", f"{lite} enum Phase {{ TRAIN = 0; TEST = 7; }}\n")
    protoc = str(own_protoc(job.target)) if own else "/usr/bin/protoc"
    job.program(protoc, "--cpp_out=.", "phase.proto")
    programs.build(job, "main.cpp", SOURCE, "-Wfatal-errors", "-lprotobuf")
    programs.expect_output(job, 7)
