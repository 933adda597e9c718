"""libcaffe registers caffe.proto and its layers as it loads, and each name is allowed once."""

import shutil

from caffe_faults import Fault, Need, Recorded, Source
from caffe_faults.nets import deployed

fault = Fault(
    id="libcaffe-loaded-twice",
    title="Two copies of libcaffe are loaded into one process",
    family="environment",
    source=Source("the checks in protobuf's descriptor database and in layer_factory.hpp"),
    record=Recorded("loaded twice"),
    needs=[
        Need(
            "a shared libcaffe",
            lambda target: "libcaffe" in target.library.name,
            "link pycaffe to it",
        )
    ],
)


@fault.case(trigger=dict(copy=True), fixes={"same-file": dict(copy=False)}, devices=["cpu"])
def second_copy(job, copy):
    other = job.path("libother.so")
    if copy:
        shutil.copyfile(job.target.library, other)
    else:
        other.symlink_to(job.target.library)
    batch = deployed.write(job)
    script = 'import ctypes\nctypes.CDLL("./libother.so")\n' + deployed.LOAD
    run = job.python(f'{script}\nreport(scores=net.forward(data=np.load("batch.npy"))["score"])')
    deployed.expect_scores(job, run, batch)
