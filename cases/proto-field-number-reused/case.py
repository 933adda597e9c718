"""Each fork gives its own layers the next free number of LayerParameter, so two forks collide."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import programs

PROTO = """syntax = "proto2";
message LayerParameter {{
  optional float swish_param = 147;
  optional int32 roi_pooling_param = {number};
}}
"""


fault = Fault(
    id="proto-field-number-reused",
    title="A layer's parameter is added to caffe.proto under a number that is taken",
    family="building",
    source=Source("the check in protoc"),
    record=Recorded("field number"),
    needs=[programs.protoc, *programs.system_toolchain],
)


@fault.case(trigger=dict(number=147), fixes={"free-number": dict(number=150)}, devices=["cpu"])
def copied(job, number):
    from google.protobuf.descriptor_pb2 import FileDescriptorSet

    job.write("layer.proto", PROTO.format(number=number))
    protoc = programs.toolchain(job.target).protoc
    job.program(protoc, "--descriptor_set_out=layer.bin", "layer.proto")
    (file,) = FileDescriptorSet.FromString(job.path("layer.bin").read_bytes()).file
    job.expect_close(
        [field.number for field in file.message_type[0].field], [147, number], "the numbers"
    )
