"""caffe_pb2.py calls whatever the protobuf of its protoc had."""

from caffe_faults import Fault, Recorded, Source, wheel
from caffe_faults.nets import lazy_numpy as np

OLD = wheel("protobuf==3.11.3")


fault = Fault(
    id="protobuf-too-old",
    title="Python's protobuf is older than the protoc that built Caffe",
    family="environment",
    source=Source("the code that protoc writes in caffe_pb2.py"),
    record=Recorded("old protobuf package"),
)


@fault.case(trigger=dict(old=True), fixes={"installed": dict(old=False)}, devices=["cpu"])
def downgraded(job, old):
    job.write("datum.bin", job.datum(np.arange(12, dtype=np.uint8).reshape(3, 2, 2)))
    script = """
        datum = caffe.proto.caffe_pb2.Datum()
        datum.ParseFromString(open("datum.bin", "rb").read())
        report(pixels=list(bytearray(datum.data)))
    """
    run = job.python(script, python_path=[job.download(OLD)] if old else [], fresh=old)
    job.expect_close(run["pixels"], range(12), "the record")
