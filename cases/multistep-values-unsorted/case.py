"""The solver waits for each stepvalue in the order written, and takes one step an iteration."""

from caffe_faults import Fault, Met, Scene, SetField, Sign, Silent, Source, guessed
from caffe_faults.nets import logged, tiny

LATE = Silent("late-steps", "The rate misses a drop, then drops twice in two iterations")


def out_of_order(scene):
    steps = scene.solver.stepvalue if scene.trains and scene.solver.lr_policy == "multistep" else []
    if list(steps) != sorted(steps):
        yield Met(
            field="stepvalue",
            cause="Caffe waits for each stepvalue in the order written, "
            "so the lower ones come late.",
            fix="Write them in rising order.",
        )


fault = Fault(
    id="multistep-values-unsorted",
    title="stepvalue entries are not in rising order",
    family="solver",
    source=Source("SGDSolver::GetLearningRate, src/caffe/solvers/sgd_solver.cpp"),
    cause="An earlier step was added below a later one, which holds it back.",
    fix="Sort the stepvalue lines.",
    symptoms=[LATE],
    signs=[Sign(Scene, out_of_order)],
    edits=guessed(lambda job: [SetField(job.solver, "stepvalue", sorted({*job.solver.stepvalue}))]),
)


@fault.case(trigger=dict(values=[8, 4]), fixes={"sorted": dict(values=[4, 8])})
def appended(job, values):
    tiny.write(job, lr_policy="multistep", stepvalue=values, gamma=0.5, base_lr=0.04, max_iter=12)
    rates = logged.rates(job.train())
    # A fork that works the rate out twice in an iteration makes both drops at 8.
    job.observe_close(LATE, rates[:8] + rates[9:], [0.04] * 8 + [0.01] * 3, "no drop comes until 8")
    job.expect_close(rates, [0.04] * 4 + [0.02] * 4 + [0.01] * 4, "the learning rates")
