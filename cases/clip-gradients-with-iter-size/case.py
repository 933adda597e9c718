"""The solver clips the sum of the passes' gradients, and only then divides it by iter_size."""

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny

SHRUNK = Silent("smaller-update", "A clipped update is iter_size times smaller than asked for")
LIMIT, RATE, PASSES = 0.01, 0.5, 4


def condition(scene):
    solver = scene.solver
    if solver and getattr(solver, "iter_size", 1) > 1 and solver.clip_gradients >= 0:
        yield Met(None, "clip_gradients", advice=True)  # the limit may already allow for it


FILE = "src/caffe/*solver.cpp"
PATCH = Patch(
    "The limit applies to the averaged gradient.",
    Hunk(FILE, "SGDSolver<Dtype>::ApplyUpdate", "ClipGradients(); for (...;...;...) { Normalize("),
    Hunk(
        FILE,
        "SGDSolver<Dtype>::ClipGradients",
        "= this->param_.clip_gradients()",
        "...\n    * this->param_.iter_size()",
        unless=["iter_size"],
    ),
    caution="a solver that has iter_size and clip_gradients now clips at the limit it names.",
    only_with=needs.field("SolverParameter.iter_size"),
)

fault = Fault(
    id="clip-gradients-with-iter-size",
    title="clip_gradients is in effect divided by iter_size",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/6199"),
    cause="Gradients are clipped before they are averaged over the iter_size passes.",
    fix="Multiply clip_gradients by iter_size, unless your Caffe is patched.",
    needs=[needs.field("SolverParameter.iter_size")],
    condition=condition,
    symptoms=[SHRUNK],
    patch=PATCH,
)


def clipped_length(job, limit):
    tiny.write(job, iter_size=PASSES, clip_gradients=limit, base_lr=RATE)
    run = job.python("""
        solver = caffe.get_solver("solver.prototxt")
        before = measure.weights(solver.net)
        solver.step(1)
        report(update=measure.weights(solver.net) - before)
    """)
    return np.linalg.norm(run["update"]) / RATE


@fault.case(trigger=dict(allowance=1), fixes={"times-iter-size": dict(allowance=PASSES)})
def four_passes(job, allowance):
    length = clipped_length(job, LIMIT)
    if allowance > 1 and length < LIMIT / 2:  # on a patched build, the allowance would be wrong
        length = clipped_length(job, LIMIT * allowance)
    job.observe_close(
        SHRUNK, length, LIMIT / PASSES, "it is clipped to a quarter of the limit", 1e-2
    )
    job.expect_close(length, LIMIT, "the clipped gradient's length", 1e-2)
