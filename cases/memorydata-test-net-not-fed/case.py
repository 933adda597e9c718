"""The solver's test net has a MemoryData layer of its own, and validates before the first step."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import memory_feed

fault = Fault(
    id="memorydata-test-net-not-fed",
    title="MemoryData is given arrays in the training net only",
    family="python",
    source=Source("https://github.com/BVLC/caffe/issues/912"),
    record=Recorded("memory data not fed"),
)


@fault.case(
    trigger=dict(fed="[solver.net]"), fixes={"both": dict(fed="[solver.net, solver.test_nets[0]]")}
)
def validation(job, fed):
    images, labels = tiny.pictures()
    job.array("data.npy", tiny.scaled(images))
    job.array("labels.npy", labels.astype("float32").reshape(-1, 1, 1, 1))
    tiny.write(job, tiny.classifier(memory_feed()), **tiny.VALIDATE)
    run = job.python(f"""
        solver = caffe.get_solver("solver.prototxt")
        data, labels = np.load("data.npy"), np.load("labels.npy")  # Caffe does not copy them
        for net in {fed}:
            net.set_input_arrays(data, labels)
        solver.solve()
    """)
    job.expect_learning(run)
    job.expect_close(run.test_outputs("loss")[-1], run.losses[-1], "the validation loss", 1e-3)
