"""MemoryData reads the array's memory in place, so pycaffe insists on Caffe's own layout."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import memory_feed

fault = Fault(
    id="memorydata-not-float32",
    title="set_input_arrays gets an array that is not contiguous float32",
    family="python",
    source=Source("the checks in CheckContiguousArray, python/caffe/_caffe.cpp"),
    record=Recorded("input arrays"),
)


@fault.case(trigger=dict(dtype="float64"), fixes={"float32": dict(dtype="float32")})
def doubles(job, dtype):
    images, labels = tiny.pictures()
    job.array("data.npy", tiny.scaled(images).astype(dtype))
    job.array("labels.npy", labels.astype("float32").reshape(-1, 1, 1, 1))
    tiny.write(job, tiny.classifier(memory_feed()))
    run = job.python("""
        solver = caffe.get_solver("solver.prototxt")
        data, labels = np.load("data.npy"), np.load("labels.npy")
        solver.net.set_input_arrays(data, labels)
        solver.solve()
        report(data=solver.net.blobs["data"].data)
    """)
    job.expect_close(run["data"], tiny.scaled(images), "the batch")
    job.expect_learning(run)
