"""A CPU_ONLY build has a stub that aborts in place of each GPU function."""

from caffe_faults import Fault, Recorded, SetField, Source, needs
from caffe_faults.nets import tiny

fault = Fault(
    id="solver-mode-gpu-on-cpu-build",
    title="GPU mode is asked of a CPU-only build",
    family="solver",
    source=Source("https://github.com/happynear/caffe-windows/issues/84", fix_confirmed=True),
    record=Recorded("cpu-only build"),
    needs=[needs.cpu_only_build],
    culprit="solver_mode",
    edits=lambda job: [SetField(job.solver, "solver_mode", "CPU")],
)


# Only the tool reads solver_mode.
@fault.case(trigger=dict(mode="GPU"), fixes={"cpu": dict(mode="CPU")}, devices=["cpu"])
def tool(job, mode):
    tiny.write(job, solver_mode=mode)
    job.expect_learning(job.train("tool"))


@fault.case(trigger=dict(mode="gpu"), fixes={"cpu": dict(mode="cpu")}, devices=["cpu"])
def pycaffe(job, mode):
    tiny.write(job)
    script = f'caffe.set_mode_{mode}()\ncaffe.get_solver("solver.prototxt").solve()'
    job.expect_learning(job.python(script, set_device=False))
