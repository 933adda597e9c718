"""The CUDA runtime refuses a driver older than itself, and says the same when it finds none.

A test cannot change the driver, so this runs only on a machine that is already in that state.
The fix that it confirms there is the workaround.
"""

from caffe_faults import Fault, Need, Recorded, Sign, Source
from caffe_faults.nets.layers import dense, inputs, layer
from caffe_faults.observed.installation import CudaMismatch

fault = Fault(
    id="gpu-driver-too-old",
    title="The NVIDIA driver is missing, or older than the CUDA runtime",
    family="gpu-set-up",
    source=Source("https://github.com/niuzhiheng/caffe/issues/33", fix_confirmed=True),
    record=Recorded("old driver"),
    signs=[Sign(CudaMismatch, lambda seen: seen.part == "driver")],
)


def driver_is_behind(target):
    loaded = target.cuda
    runtime = target.cudnn != "emulated" and loaded.stack.runtime
    return runtime and ("driver" not in loaded.paths or loaded.stack.driver_runs(runtime) is False)


@fault.case(
    trigger=dict(mode="gpu"),
    fixes={"cpu-mode": dict(mode="cpu")},
    needs=[
        Need(
            "a CUDA build whose driver is missing or too old",
            driver_is_behind,
            "use --caffe cuda on a machine with no GPU",
        )
    ],
    devices=["cpu"],  # no GPU takes part
)
def this_machine(job, mode):
    job.net(
        inputs(data=(4, 3), target=(4, 2)),
        dense("score", "data", 2),
        layer("loss", "EuclideanLoss", ("score", "target")),
    )
    job.solver(solver_mode=mode.upper())
    script = f"""
        caffe.set_mode_{mode}()
        solver = caffe.get_solver("solver.prototxt")
        solver.net.blobs["target"].data[...] = 1
        solver.solve()
    """
    has_driver = "driver" in job.target.cuda.paths
    job.note(f"The driver is {'too old' if has_driver else 'missing'}; the fix tried is CPU mode")
    job.expect_learning(job.python(script, set_device=False))
