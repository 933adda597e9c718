import numpy as np
import pytest

from caffe_faults.commands.trace.request import TraceRequest
from caffe_faults.commands.trace.trace import trace_job
from caffe_faults.job.request import JobRequest
from caffe_faults.nets.layers import dense, hdf5_feed, layer

# Multiplies by the numbers in gains.txt, forward and backward, so a test can change one side.
GAIN = """
    import caffe

    class Gain(caffe.Layer):
        def setup(self, bottom, top):
            self.ahead, self.back = map(float, open("gains.txt").read().split())
        def reshape(self, bottom, top):
            top[0].reshape(*bottom[0].data.shape)
        def forward(self, bottom, top):
            top[0].data[...] = self.ahead * bottom[0].data
        def backward(self, top, propagate_down, bottom):
            bottom[0].diff[...] = self.back * top[0].diff
"""


@pytest.fixture
def trace(job, catalogue):
    def run(against=None, target=None, **flags):
        own = {name: flags.pop(name) for name in vars(TraceRequest()) if name in flags}
        flags = flags if "model" in flags else {"solver": "solver.prototxt", **flags}
        request = JobRequest(folder=job.folder, python_path=(job.folder,), **flags)
        return trace_job(target or job.target, request, catalogue, TraceRequest(**own), against)

    return run


@pytest.fixture
def regression(job):
    """Writes a job of 64 records, whose `hidden` turns x into h. `spoil` has records' values."""

    def write(hidden, spoil=(), batch=4, more="", **solver):
        x = np.random.RandomState(0).uniform(1, 2, (64, 4))
        y = x.mean(axis=1, keepdims=True)
        for record, value in dict(spoil).items():
            x[record] = value
        job.hdf5("train", x=x, y=y)
        feed = hdf5_feed(batch=batch, tops=("x", "y")).replace("batch_size", f"{more} batch_size")
        job.net(feed, hidden, dense("fc", "h", 1), layer("loss", "EuclideanLoss", ("fc", "y")))
        job.solver(**{"base_lr": 0.01, "max_iter": 40, "momentum": None, **solver})

    return write


@pytest.fixture
def gains(job):
    job.write("gain.py", GAIN)
    return lambda ahead=2, back=2: job.write("gains.txt", f"{ahead} {back}")
