"""The solver clips the sum of the passes' gradients, and only then divides it by iter_size."""

from caffe_faults import Fault, Met, Silent, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny

SHRUNK = Silent("smaller-update", "A clipped update is iter_size times smaller than asked for")
LIMIT, RATE, PASSES = 0.01, 0.5, 4


def condition(scene):
    solver = scene.solver
    if solver and getattr(solver, "iter_size", 1) > 1 and solver.clip_gradients >= 0:
        yield Met(None, "clip_gradients", advice=True)  # the limit may already allow for it


fault = Fault(
    id="clip-gradients-with-iter-size",
    title="clip_gradients is in effect divided by iter_size",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/6199"),
    cause="Gradients are clipped before they are averaged over the iter_size passes.",
    fix="Multiply clip_gradients by iter_size.",
    needs=[needs.field("SolverParameter.iter_size")],
    condition=condition,
    symptoms=[SHRUNK],
)


@fault.case(trigger=dict(limit=LIMIT), fixes={"times-iter-size": dict(limit=LIMIT * PASSES)})
def four_passes(job, limit):
    tiny.write(job, iter_size=PASSES, clip_gradients=limit, base_lr=RATE)
    run = job.python("""
        solver = caffe.get_solver("solver.prototxt")
        before = measure.weights(solver.net)
        solver.step(1)
        report(update=measure.weights(solver.net) - before)
    """)
    length = np.linalg.norm(run["update"]) / RATE
    job.observe_close(
        SHRUNK, length, LIMIT / PASSES, "it is clipped to a quarter of the limit", 1e-2
    )
    job.expect_close(length, LIMIT, "the clipped gradient's length", 1e-2)
