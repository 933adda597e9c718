"""A few steps of every solver on one fixed batch. What they do to the weights is recorded."""

from caffe_faults import Check, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import dense, inputs, layer
from caffe_faults.parity.comparison import expect_as_on_cpu, record_all
from caffe_faults.parity.observation import SEEDING

check = Check(id="solver-parity", title="Solvers learn, resume and accumulate alike on CPU and GPU")

NET = (
    inputs(data=(4, 3), target=(4, 2))
    + layer(
        "hidden",
        "InnerProduct",
        "data",
        body="""
            param { lr_mult: 0.5 decay_mult: 2 }
            param { lr_mult: 2 decay_mult: 0 }
            inner_product_param { num_output: 3 }
        """,
    )
    + layer("squashed", "TanH", "hidden")
    + dense("score", "squashed", 2, more="")
    + layer("loss", "EuclideanLoss", ("score", "target"))
)
# Decay and delta are far above their usual sizes, so that a mistake in their use shows.
COMMON = dict(max_iter=4, weight_decay=0.05, snapshot_prefix="run")
SOLVERS = {
    "SGD": dict(momentum=0.8),
    "Nesterov": dict(momentum=0.8),
    "AdaGrad": dict(delta=0.01),
    "RMSProp": dict(base_lr=0.02, rms_decay=0.9, delta=0.01),
    "AdaDelta": dict(base_lr=0.9, momentum=0.9, delta=0.001),
    "Adam": dict(momentum=0.8, momentum2=0.95, delta=0.01),
}
SETTINGS = {
    "fixed": {},
    "step": dict(lr_policy="step", gamma=0.5, stepsize=2),
    "multistep": dict(lr_policy="multistep", gamma=0.5, stepvalue=[1, 3]),
    "exp": dict(lr_policy="exp", gamma=0.7),
    "inv": dict(lr_policy="inv", gamma=0.5, power=0.75),
    "poly": dict(lr_policy="poly", power=2),
    "sigmoid": dict(lr_policy="sigmoid", gamma=0.5, stepsize=2),
    "l1": dict(regularization_type="L1"),
    "clipped": dict(clip_gradients=0.5),
}
SCRIPT = """
    from seeding import seed
    for name, state in {runs}:
        solver = caffe.get_solver(name + ".prototxt")
        seed(solver.net)
        before, first_loss = measure.weights(solver.net), float(solver.net.forward()["loss"])
        solver.solve(state) if state else solver.solve()
        update = measure.weights(solver.net) - before
        report(**{{name: [update, first_loss, float(solver.net.forward()["loss"])]}})
"""


def updates(job, runs):
    """Solves each (name, snapshot to resume from), and holds a GPU's updates to the CPU's."""
    job.net(NET)
    job.copy(SEEDING)
    found = {}
    for device in dict.fromkeys(["cpu", job.device]):
        found[device] = {}
        for name, (update, first, last) in job.python(
            SCRIPT.format(runs=runs), device=device
        ).values.items():
            job.expect(last < 0.99 * first, f"{name}: the loss went from {first:.6g} to {last:.6g}")
            found[device][name] = np.array(update)
    record_all(job, found[job.device])
    if job.device == "gpu":
        expect_as_on_cpu(job, found["gpu"], found["cpu"], "the GPU")
    return found[job.device]


def solver_type(job, kind):
    job.blame(f"{kind}Solver", "ComputeUpdateValue")
    fields = {**COMMON, **SOLVERS[kind], "type": kind}
    job.solver("straight.prototxt", **fields, snapshot=2)
    job.solver("resumed.prototxt", **fields)
    runs = [("straight", None), ("resumed", "run_iter_2.solverstate")]
    if needs.field("SolverParameter.iter_size").met(job.target):
        job.solver("accumulated.prototxt", **fields, iter_size=3)  # the same batch three times
        runs.append(("accumulated", None))
    seen = updates(job, runs)
    for name, _ in runs[1:]:
        job.expect_close(seen[name], seen["straight"], f"the {name} update")


for kind in SOLVERS:
    check.case(variant=kind.lower(), arguments=dict(kind=kind), needs=[needs.solver(kind)])(
        solver_type
    )


@check.case(needs=[needs.field("SolverParameter.clip_gradients")])
def rates_and_regularisation(job):
    from caffe_faults.target_side.closeness import mismatch

    job.blame("SGDSolver")
    for name, fields in SETTINGS.items():
        job.solver(f"{name}.prototxt", **COMMON, **fields)
    seen = updates(job, [(name, None) for name in SETTINGS])
    for name in list(SETTINGS)[1:]:
        job.expect(mismatch(seen[name], seen["fixed"], atol=1e-4), f"{name} had no effect")


@check.case()
def saved_weights(job):
    job.blame("Net", "CopyTrainedLayersFrom")
    job.net(NET)
    job.copy(SEEDING)
    run = job.python("""
        from seeding import seed
        saved, loaded = (caffe.Net("net.prototxt", caffe.TEST) for _ in range(2))
        seed(saved)
        saved.save("net.caffemodel")
        loaded.copy_from("net.caffemodel")
        report(saved=measure.weights(saved), loaded=measure.weights(loaded))
    """)
    job.expect(np.all(run["saved"]), "the weights were not set")
    job.expect_close(run["loaded"], run["saved"], "the loaded weights", tolerance=0)
