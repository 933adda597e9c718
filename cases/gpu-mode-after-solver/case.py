"""A solver's timer creates its CUDA events only if Caffe is in GPU mode when the solver is made.

Switch afterwards, and the first step records events that were never created, and the solver's
destructor destroys them. The timer came in January 2017 (3ba20549b); older forks are immune.

The handles are uninitialised, so one card gives an error in one run and SIGSEGV in the next. The
case makes them null, or a baseline would take that change for a regression.
"""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import heap, tiny
from caffe_faults.nets.layers import dense, inputs, layer

fault = Fault(
    id="gpu-mode-after-solver",
    title="GPU mode is set after the solver is made",
    family="gpu",
    source=Source("Stack Overflow, November 2017: pycaffe with an Adam solver"),
    record=Recorded("mode after solver"),
    culprit="caffe.set_mode_gpu()",
)

USE_GPU = "caffe.set_mode_gpu(); caffe.set_device(0)"
STEP = "solver.step(3); report(numbers=measure.weights(solver.net) - start)"
BY_HAND = """solver.net.forward(); solver.net.backward()
report(numbers=solver.net.params["score"][0].diff.ravel())
del solver"""


def script(before, after, work):
    return f"""{before}
solver = caffe.get_solver("solver.prototxt")
{after}
measure.fill_weights(solver.net)
start = measure.weights(solver.net)
solver.net.blobs["data"].data[...] = np.random.RandomState(1).randn(4, 3)
solver.net.blobs["target"].data[...] = 1
{work}"""


@fault.case(
    trigger=dict(mode_first=False),
    fixes={"mode-first": dict(mode_first=True)},
    variants={"step": dict(work=STEP), "teardown": dict(work=BY_HAND)},
    devices=["gpu"],
)
def adam(job, work, mode_first):
    job.net(
        inputs(data=(4, 3), target=(4, 2)),
        dense("score", "data", 2),
        layer("loss", "EuclideanLoss", ("score", "target")),
    )
    job.solver(**tiny.adaptive(job))
    order = (USE_GPU, "") if mode_first else ("", USE_GPU)
    on_gpu = job.python(script(*order, work), set_device=False, env=heap.filled_with(0))
    on_cpu = job.python(script("", "", work), device="cpu")
    job.expect(any(on_cpu["numbers"]), "nothing was learnt")
    job.expect_close(on_gpu["numbers"], on_cpu["numbers"], "the GPU against the CPU")
