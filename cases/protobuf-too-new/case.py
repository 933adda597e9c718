"""protobuf 4 refuses the code that protoc wrote before 3.19, and caffe_pb2.py is such code.

caffe.io swallows that refusal, so `import caffe` dies on its second try, with another message.
"""

from caffe_faults import Fault, Need, Recorded, Source, wheel
from caffe_faults.nets import lazy_numpy as np

PROTOBUF_3, PROTOBUF_4 = wheel("protobuf==3.20.3"), wheel("protobuf==4.21.12")

fault = Fault(
    id="protobuf-too-new",
    title="Python's protobuf is too new for caffe_pb2.py",
    family="environment",
    source=Source("the check in protobuf 4's google/protobuf/descriptor.py"),
    record=Recorded("new protobuf package"),
    needs=[
        Need(
            "Python 3.7 or later, as protobuf 4 does",
            lambda target: tuple(map(int, target.python_version.split(".")[:2])) >= (3, 7),
            "use --caffe conda",
        )
    ],
)


@fault.case(
    trigger=dict(protobuf=PROTOBUF_4, env={}),
    fixes={
        "protobuf-3": dict(protobuf=PROTOBUF_3),
        "pure-python": dict(env={"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"}),
    },
    devices=["cpu"],  # no net runs
)
def upgraded(job, protobuf, env):
    job.write("datum.bin", job.datum(np.arange(12, dtype=np.uint8).reshape(3, 2, 2)))
    folder = job.download(protobuf)
    script = """
        from google.protobuf import descriptor
        datum = caffe.proto.caffe_pb2.Datum()
        datum.ParseFromString(open("datum.bin", "rb").read())
        report(pixels=list(datum.data), file=descriptor.__file__)
    """
    run = job.python(script, python_path=[folder], env=env, fresh=True)
    job.expect(run["file"].startswith(str(folder)), f"protobuf came from {run['file']}")
    job.expect_close(run["pixels"], range(12), "the record")
