"""Shows that `caffe-faults trace` names the layer of a planted defect, and none of a sound build.

    python tools/trace_defects.py [--only defects|healthy]

Prints two tables. The exit status is 0 if all is so, 1 if it is not, and 2 if it could not run.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from defects import DEFECTS, Defect
from plant_defects import plant

from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.recipe.flavour import Flavour
from caffe_faults.builds.recipe.tree import ensure_tree, source_tree
from caffe_faults.catalogue.experiment.inputs import Inputs
from caffe_faults.catalogue.loading import load_catalogue
from caffe_faults.commands.trace.request import TraceRequest
from caffe_faults.commands.trace.result import Trace
from caffe_faults.commands.trace.trace import Against, OwnGpu, trace_job
from caffe_faults.errors import CannotRun
from caffe_faults.job.request import JobRequest
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, layer, lmdb_feed, pool, softmax_loss
from caffe_faults.targets.request import TargetOptions, TargetRequest
from caffe_faults.targets.target import Target, open_target

sys.path.append(str(Path(__file__).parents[1] / "tests" / "check"))
from example_jobs import HEAVY_FOLDERS, lay_out, write_data_for

NET = [
    lmdb_feed(batch=4),
    conv("conv", "data", 6),
    layer("norm", "BatchNorm", "conv", "conv"),
    layer("relu", "ReLU", "conv", "conv", "relu_param { negative_slope: 0.1 }"),
    layer("lrn", "LRN", "conv", body="lrn_param { local_size: 3 alpha: 0.1 }"),
    pool("pool", "lrn", 3, 2),
    layer("tanh", "TanH", "pool"),
    layer("sigmoid", "Sigmoid", "pool"),
    layer("sum", "Eltwise", ("tanh", "sigmoid"), body="eltwise_param { coeff: 1 coeff: -2 }"),
    layer("drop", "Dropout", "sum", "sum", "dropout_param { dropout_ratio: 0.3 }"),
    dense("score", "sum"),
    softmax_loss(body="loss_param { ignore_label: 2 }"),
    layer("distance", "EuclideanLoss", ("tanh", "sigmoid")),
]
KNOWN = {defect.name: defect for defect in DEFECTS}


def new(name: str, layer_file: str, pattern: str, replacement: str) -> Defect:
    return Defect(name, "trace", f"layers/{layer_file}_layer.cpp", pattern, replacement)


# Each with the layer of NET that has it.
PLANTED = [
    (KNOWN["pooling-rounds-down"], "pool"),
    (KNOWN["loss-counts-ignored-labels"], "loss"),
    (KNOWN["loss-not-halved"], "distance"),
    (KNOWN["bias-gradient-overwritten"], "score"),
    (KNOWN["variance-not-corrected"], "norm"),
    (KNOWN["dropout-scale"], "drop"),
    (new("slope-lost-backward", "relu", r"negative_slope(?= \* \(bottom)", "0"), "relu"),
    (new("alpha-not-divided", "lrn", r"(alpha_over_size = alpha_) / size_", r"\1"), "lrn"),
    (new("sigmoid-constant", "sigmoid", r"tanh\(0\.5 ", "tanh(0.501 "), "sigmoid"),
    (new("coefficient-lost-backward", "eltwise", r"coeffs_\[i\] == Dtype\(1\)", "true"), "sum"),
]  # fmt: skip


def opened(name: str, tree: Path | None = None) -> Target:
    options = TargetOptions(BuildOptions(source_tree=tree), timeout=600)
    return open_target(TargetRequest(name, name), options)


def trace(folder: Path, name: str, target: Target, against: Against) -> Trace:
    kind = "solver" if "solver" in name else "model"
    job = JobRequest(folder=folder, python_path=(folder / "layers",), **{kind: name})
    return trace_job(target, job, load_catalogue(), TraceRequest(), against)


def blamed(found: Trace) -> list[str]:
    return [str(each.culprit and each.culprit.layer) for each in found.report.findings]


def try_defects(folder: Path, sound: Target) -> bool:
    inputs = Inputs(folder, sound, "cpu")
    inputs.lmdb("train_lmdb", *tiny.pictures())
    inputs.net(*NET)
    inputs.solver(iter_size=2)
    print("| Defect | Its layer | Named |\n|---|---|---|")
    right = 0
    for defect, name in PLANTED:
        tree = shutil.copytree(source_tree(BuildOptions()), folder / defect.name)
        plant(defect, tree)
        built = ensure_tree(Flavour("source"), BuildOptions(source_tree=tree))
        try:
            with opened("source", tree) as planted:
                named = blamed(trace(folder, "solver.prototxt", sound, planted))
        finally:
            shutil.rmtree(built)
        right += named == [name]
        print(f"| `{defect.name}` | {name} | {', '.join(named) or 'NONE'} |", flush=True)
    print(f"\nThe layer, and no other, was named for {right} of {len(PLANTED)} defects.\n")
    return right == len(PLANTED)


def try_healthy(folder: Path, sound: Target) -> bool:
    names = lay_out(folder, sound)
    solved = "".join((folder / name).read_text() for name in names if "solver" in name)
    print("| Job | Sides | Worst error, in tolerances | Named |\n|---|---|---|---|")
    traces = alarms = 0
    with opened("source") as source, opened("emulated-gpu") as emulated:
        for name in (name for name in names if name not in solved):
            write_data_for(Inputs(folder, sound, "cpu"), name)
            small = [] if name.startswith(HEAVY_FOLDERS) else [(emulated, OwnGpu())]
            for target, against in [(sound, source), *small]:
                found = trace(folder, name, target, against)
                gaps = (
                    gap
                    for row in found.layers
                    for kind, gap in row.gaps.items()
                    if kind != "inherited"
                )
                worst = max((gap.excess for gap in gaps), default=float("nan"))
                traces, alarms = traces + 1, alarms + bool(found.status or blamed(found))
                sides = " and ".join(found.sides)
                named = ", ".join(blamed(found) + found.report.not_checked)
                print(f"| `{name}` | {sides} | {worst:.2g} | {named} |", flush=True)
    print(f"\n{alarms} of {traces} comparisons of sound builds gave a finding, or no verdict.")
    return not alarms


def main() -> int:
    parts = {"defects": try_defects, "healthy": try_healthy}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    try:
        with tempfile.TemporaryDirectory(prefix="caffe-defects-") as name, opened("conda") as conda:
            outcomes = [
                parts[part](Path(name, part), conda) for part in ([only] if only else parts)
            ]
    except CannotRun as error:
        print(error, file=sys.stderr)
        return 2
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
