"""The ways by which a net reaches Caffe, beyond those that the generated nets take."""

import re
from itertools import product

from caffe_faults import Check, needs
from caffe_faults.catalogue.experiment.prototxt import Word, fields_text
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import dense, hdf5_feed, inputs, layer

check = Check(
    id="net-loading",
    title="Old formats, rules and a solver's nets and files mean what they are documented to",
    needs=[
        needs.Need("Caffe 1.0", needs.field("InfogainLossParameter.axis").met, "use a later one")
    ],
)
LATE = needs.field("SolverParameter.weights")  # it came in 2018
ON_CPU = dict(devices=["cpu"])

PICTURES = 'source: "pictures.txt" new_height: 5 new_width: 6'
FILLED = "weight_filler { value: 0.1 } bias_filler { value: -0.2 }"
# For each layer: its name, bottoms and tops; its type and settings in 2013; and those of today.
OLDEST = f"""
feed, , data label
    "images" {PICTURES} batchsize: 2 scale: 0.01 meanfile: "mean"
    "ImageData" image_data_param {{ {PICTURES} batch_size: 2 }} \
        transform_param {{ scale: 0.01 mean_file: "mean" }}
cropped, , cropped label2
    "images" {PICTURES} batchsize: 1 cropsize: 3 mirror: true
    "ImageData" image_data_param {{ {PICTURES} batch_size: 1 }} \
        transform_param {{ crop_size: 3 mirror: true }}
table, , rows
    "hdf5_data" source: "table.txt" batchsize: 2
    "HDF5Data" hdf5_data_param {{ source: "table.txt" batch_size: 2 }}
joined, data given, joined
    "concat" concat_dim: 1
    "Concat"
padded, joined, padded
    "padding" pad: 2
    "Power"
conv, padded, conv
    "conv" num_output: 4 kernelsize: 3 stride: 2 group: 2 {FILLED} \
        blobs_lr: [2, 0] weight_decay: [3, 1]
    "Convolution" param {{ lr_mult: 2 decay_mult: 3 }} param {{ lr_mult: 0 }} \
        convolution_param {{ num_output: 4 kernel_size: 3 stride: 2 group: 2 pad: 2 {FILLED} }}
relu, conv, conv
    "relu"
    "ReLU"
norm, conv, norm
    "lrn" local_size: 3 alpha: 2 beta: 0.5 k: 3
    "LRN" lrn_param {{ local_size: 3 alpha: 2 beta: 0.5 k: 3 }}
framed, norm, framed
    "padding" pad: 1
    "Power"
pool, framed, pool
    "pool" pool: AVE kernelsize: 3 stride: 2
    "Pooling" pooling_param {{ pool: AVE kernel_size: 3 stride: 2 pad: 1 }}
stacked, pool pool, stacked
    "concat" concat_dim: 0
    "Concat" concat_param {{ axis: 0 }}
kept, pool, kept
    "dropout" dropout_ratio: 0
    "Dropout" dropout_param {{ dropout_ratio: 0 }}
score, kept, score
    "innerproduct" num_output: 3 biasterm: false {FILLED}
    "InnerProduct" inner_product_param {{ num_output: 3 bias_term: false {FILLED} }}
""".strip().splitlines()
# These have no settings, and are named after their old types.
OLDEST += [
    line
    for then, now, bottoms in (
        ("split", "Split", "stacked"),
        ("tanh", "TanH", "split"),
        ("bnll", "BNLL", "tanh"),
        ("flatten", "Flatten", "bnll"),
        ("softmax_loss", "SoftmaxWithLoss", "score label"),
        ("sigmoid", "Sigmoid", "score"),
        ("euclidean_loss", "EuclideanLoss", "sigmoid rows"),
        ("softmax", "Softmax", "rows"),
        ("multinomial_logistic_loss", "MultinomialLogisticLoss", "softmax label"),
        ("accuracy", "Accuracy", "rows label"),
    )
    for line in (f"{then}, {bottoms}, {then}", f'"{then}"', f'"{now}"')
]


@check.case(**ON_CPU, needs=[needs.opencv, needs.hdf5])
def oldest_format(job):
    """Each layer within a `layers`, and padding as a layer of its own. Two steps give the same."""
    images, labels = tiny.pictures(2)
    paths = tiny.picture_files(job, images)
    job.write("pictures.txt", "".join(f"{x} {n}\n" for x, n in zip(paths, labels, strict=True)))
    job.blob_file("mean", np.arange(90).reshape(3, 5, 6))
    job.hdf5("table", rows=[[3, 1, 2], [0, 1, 4]])
    old = new = 'input: "given" input_dim: [2, 1, 5, 6]\n'
    for heading, then, now in np.reshape(OLDEST, (-1, 3)):
        name, bottoms, tops = heading.split(", ")
        wiring = f"bottom: {bottoms.split()} " * bool(bottoms) + f"top: {tops.split()}"
        old += f'layers {{ {wiring} layer {{ name: "{name}" type: {then} }} }}\n'
        new += f'layer {{ {wiring} name: "{name}" type: {now} }}\n'
    for name, net in (("old", old), ("new", new)):
        job.net(net, name=f"{name}.prototxt")
        job.solver(f"{name}-solver.prototxt", net=f"{name}.prototxt", weight_decay=0.1)
    run = job.python("""
        for name in "old", "new":
            solver = caffe.get_solver(name + "-solver.prototxt")
            solver.step(2)
            numbers = {each: solver.net.blobs[each].data for each in solver.net.outputs}
            report(**{name: dict(numbers, weights=measure.weights(solver.net))})
    """)
    job.expect(run["old"].keys() == run["new"].keys(), f"the old net gives {sorted(run['old'])}")
    for name, values in run["new"].items():
        job.expect_close(run["old"][name], values, f"{name} of the old net")


def draw_rule(draw):
    stages = (["a"], ["b"], ["a", "b"])
    rule = draw.some(phase=(Word("TRAIN"), Word("TEST")), min_level=(0, 1), max_level=(-1, 1))
    return rule | (draw.some(stage=stages, not_stage=stages) if draw.maybe() else {})


def meets(rule, phase, level, stages):
    return (
        rule.get("phase", phase) == phase
        and rule.get("min_level", level) <= level <= rule.get("max_level", level)
        and {*rule.get("stage", ())} <= {*stages}
        and {*rule.get("not_stage", ())}.isdisjoint(stages)
    )


@check.case(**ON_CPU)
def rules(job):
    """Layers are included or excluded by the state that the constructor or the solver gives."""
    from caffe_faults.layers.draws import Draw

    draw = Draw(f"{job.target.options.seed} rules")
    ruled = {
        f"layer{n}": (draw.pick("include", "exclude"), [draw_rule(draw) for _ in range(1 + n % 2)])
        for n in range(24)
    }
    bodies = {name: fields_text(**{kind: given}) for name, (kind, given) in ruled.items()}
    job.net(inputs(x=(1,)), *(layer(name, "Power", "x", body=x) for name, x in bodies.items()))
    job.net('state { stage: "a" level: 2 }\n', job.path("net.prototxt").read_text(), name="a.pt")
    states = list(product(("TRAIN", "TEST"), (-1, 0, 1, 2), ([], ["b"], ["b", "a"])))
    tested = dict(test_iter=[1, 1], test_interval=1, test_state=[{}, {"stage": "b", "level": 0}])
    job.solver(net="a.pt", train_state={"level": 1}, **tested)
    run = job.python(f"""
        nets = [
            caffe.Net("net.prototxt", getattr(caffe, phase), level=level, stages=stages)
            for phase, level, stages in {states}
        ]
        solver = caffe.get_solver("solver.prototxt")
        report(kept=[list(net.outputs) for net in nets + [solver.net] + list(solver.test_nets)])
    """)
    states += [("TRAIN", 1, ["a"]), ("TEST", 2, ["a"]), ("TEST", 0, ["a", "b"])]
    for state, kept in zip(states, run["kept"], strict=True):
        for name, (kind, given) in ruled.items():
            is_due = any(meets(rule, *state) for rule in given) == (kind == "include")
            told = f"{' '.join(bodies[name].split())} is misread in the state {state}"
            job.expect((name in kept) == is_due, told)
    job.configurations = len(states)


def regression(factor):
    """One weight, which starts at 1, on the inputs 1 to 4. The factor tells the nets apart."""
    one = "bias_term: false weight_filler { value: 1 }"
    echo = layer("echo", "Power", "y", body=f"power_param {{ scale: {factor} }}")
    loss = layer("loss", "EuclideanLoss", ("y", "label"))
    return hdf5_feed(batch=2) + dense("y", "data", 1, one) + echo + loss


def write_regression(job):
    """Returns the weight before each of five steps at a rate of 0.05, and those steps' losses."""
    job.hdf5("train", data=[[1], [2], [3], [4]], label=[0] * 4)
    job.net(regression(1))
    squares = np.resize([2.5, 12.5], 5)
    weights = np.cumprod([1, *(1 - 0.05 * squares[:4])])
    return weights, weights**2 * squares / 2


@check.case(needs=[needs.hdf5])
@check.case(arguments=dict(source="net_param"), variant="solver-net-param", needs=[needs.hdf5])
@check.case(arguments=dict(source="train_net"), variant="solver-train-net", needs=[needs.hdf5])
@check.case(
    arguments=dict(source="train_net_param"), variant="solver-train-net-param", needs=[needs.hdf5]
)
def solver_net(job, source="net"):
    """Test nets come inline, from files and from the trained net, and have its weights."""
    weights, losses = write_regression(job)
    job.net(regression(3), name="test.prototxt")
    factors = [2, 3] + [1] * source.startswith("net")
    is_inline, tests_first = source.endswith("param"), source.startswith("train")
    fields = {"net": None, source: Word(f"{{ {regression(1)} }}") if is_inline else "net.prototxt"}
    fields |= dict(test_net_param=Word(f"{{ {regression(2)} }}"), test_net="test.prototxt")
    fields |= dict(test_iter=[2] * len(factors), test_interval=2, test_initialization=tests_first)
    job.solver(**fields, max_iter=4, average_loss=3, test_compute_loss=True, debug_info=is_inline)
    run = job.train()
    recent = [np.mean(losses[max(step - 2, 0) : step + 1]) for step in range(5)]
    job.expect_close(run.losses, recent, "the displayed losses, each a mean of three")
    tested = weights[0 if tests_first else 2 :: 2]
    right = np.outer(np.outer(tested, factors), [2, 3]).ravel()
    job.expect_close(run.test_outputs("echo"), right, "the test nets' mean outputs")
    weighed = set(re.findall(r"net output #\d+: (\w+) = \S+ \(\* (\S+) =", run.log))
    job.expect(weighed == {("loss", "1")}, f"it displays the loss weights {sorted(weighed)}")


@check.case(needs=[needs.hdf5])
def snapshots(job):
    """One is written at each interval and at the end, and holds the weights of its iteration."""
    weights, _ = write_regression(job)
    places = {
        "run": dict(snapshot_prefix="run"),
        "h5": dict(snapshot_prefix="h5", snapshot_format="HDF5"),
    }
    if LATE.met(job.target):  # the solver's own name stands in for a missing prefix
        places |= {
            "plain": {},
            "kept/named": dict(snapshot_prefix=job.path("kept/named").parent.name),
        }
    for stem, fields in places.items():
        fields |= dict(max_iter=4, snapshot=3, snapshot_after_train=True, snapshot_diff=True)
        job.solver(f"{stem.removeprefix('kept/')}.prototxt", **fields)
    run = job.python(f"""
        import glob
        for stem in {list(places)}:
            caffe.get_solver(stem.split("/")[-1] + ".prototxt").solve()
            saved = sorted(glob.glob(stem + "_iter_*.caffemodel*"))
            nets = [caffe.Net("net.prototxt", caffe.TEST, weights=path) for path in saved]
            report(**{{stem: [saved, [measure.weights(net)[0] for net in nets]]}})
    """)
    for stem, (saved, values) in run.values.items():
        names = [path.partition(".")[0] for path in saved]
        job.expect(names == [f"{stem}_iter_3", f"{stem}_iter_4"], f"the snapshots are {saved}")
        job.expect_close(values, weights[3:], f"the weights in {saved}")


@check.case(**ON_CPU, needs=[needs.hdf5])
def weights_files(job):
    """Of several files the last wins, and one of another shape is refused in either format."""
    write_regression(job)
    job.model("two.caffemodel", y=[[[2]]])
    job.model("three.caffemodel", y=[[[3]]])
    if LATE.met(job.target):
        job.solver(weights="two.caffemodel, three.caffemodel", test_iter=1, test_interval=1)
        run = job.python("""
            solver = caffe.get_solver("solver.prototxt")
            report(weights=[measure.weights(net) for net in (solver.net, solver.test_nets[0])])
        """)
        job.expect_close(run["weights"], [[3], [3]], "the weights that the solver names")
    job.net(inputs(data=(1, 2)), dense("y", "data", 1, "bias_term: false"), name="wide.prototxt")
    for save, load in (("save", "copy_from"), ("save_hdf5", "load_hdf5")):
        script = f"""
            caffe.Net("wide.prototxt", caffe.TEST).{save}("wide.weights")
            caffe.Net("net.prototxt", caffe.TEST).{load}("wide.weights")
        """
        run = job.python(script, env={"CAFFE_FAULTS_BARE_STACK": "abort"}, may_fail=True)
        job.expect(run.errors, f"{load} takes weights of another shape")


@check.case(**ON_CPU)
def solver_types(job):
    """The old enum, and pycaffe's class of that name, give the solver that `type` does."""
    kinds = ["SGD", "Nesterov", "AdaGrad", "RMSProp", "AdaDelta", "Adam"]
    job.net(inputs(x=(1, 2)), layer("y", "Bias", "x", body="loss_weight: 2"))
    for kind in kinds:
        momentum = {} if kind in ("AdaGrad", "RMSProp") else {"momentum": 0.5}
        job.solver(f"{kind}.new", type=kind, **momentum)
        job.solver(f"{kind}.old", solver_type=kind.upper(), **momentum)
    run = job.python(f"""
        for kind in {kinds}:
            solvers = [caffe.get_solver(kind + age) for age in (".new", ".old")]
            solvers.append(getattr(caffe, kind + "Solver")(kind + ".new"))
            for solver in solvers:
                solver.step(3)
            report(**{{kind: [measure.weights(solver.net) for solver in solvers]}})
    """)
    for kind, (right, *others) in run.values.items():
        job.expect_close(others, [right] * 2, f"the weights after three steps of {kind}")


@check.case(**ON_CPU, needs=[needs.hdf5])
def steps_by_hand(job):
    """Single steps, and where pycaffe has it apply_update, go on as one long run does."""
    weights, _ = write_regression(job)
    job.solver()
    run = job.python("""
        solver = caffe.get_solver("solver.prototxt")
        solver.step(1)
        solver.step(2)
        if hasattr(solver, "apply_update"):
            solver.net.clear_param_diffs()
            solver.net.forward()
            solver.net.backward()
        getattr(solver, "apply_update", lambda: solver.step(1))()
        report(reached=[solver.iter, measure.weights(solver.net)[0]])
    """)
    job.expect_close(run["reached"], [4, weights[4]], "the iteration and the weight")


@check.case()
def what_does_not_learn(job):
    """Weights behind `propagate_down: false`, and BatchNorm's sums however they are declared."""
    stopped = "propagate_down: [true, false] loss_weight: 1"
    named = "".join(f'param {{ name: "sum{n}" }} ' for n in range(3))
    job.net(
        inputs(x=(2, 1)),
        *(layer(name, "Bias", "x") for name in ("open", "shut")),
        layer("sum", "Eltwise", ("open", "shut"), body=stopped),
        layer("plain", "BatchNorm", "x", body="batch_norm_param { use_global_stats: true }"),
        *(
            layer(
                name,
                "BatchNorm",
                "x",
                body=f"{named} batch_norm_param {{ use_global_stats: true }}",
            )
            for name in ("owner", "sharer")
        ),
    )
    job.solver(weight_decay=2)
    run = job.python("""
        solver = caffe.get_solver("solver.prototxt")
        for name in "plain", "owner":
            for blob in solver.net.params[name]:
                blob.data[...] = 1
        solver.step(1)
        report(**{name: [x.data[0] for x in blobs] for name, blobs in solver.net.params.items()})
    """)
    right = dict(open=[-0.1], shut=[0], plain=[1] * 3, owner=[1] * 3, sharer=[1] * 3)
    for name, values in right.items():
        job.expect_close(run[name], values, f"the blobs of {name} after a step")


@check.case(**ON_CPU)
def infogain_source(job):
    """The matrix may come from a file, in place of a third bottom."""
    gains = [[[1, 2, 0], [0, 3, 1], [2, 0, 1]]]
    job.blob_file("gains", gains)
    loss = layer(
        "loss", "InfogainLoss", ("x", "label"), body='infogain_loss_param { source: "gains" }'
    )
    job.net("force_backward: true\n", inputs(x=(2, 3), label=(2,)), loss)
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["label"].data[...] = [1, 2]
        report(loss=net.forward()["loss"], gradient=net.backward()["x"])
    """)
    rows = np.array(gains)[0, 1:]
    job.expect_close(run["loss"], rows.sum() * np.log(3) / 2, "the loss")
    job.expect_close(run["gradient"], (rows.mean(1, keepdims=True) - rows) / 2, "the gradient")
