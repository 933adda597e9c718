"""Bugs of the kinds that Caffe once had fail a run with no baseline, and are shrunk."""

import os
import re
import shutil
import subprocess

import pytest

from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.managed import ensure_build
from caffe_faults.builds.recipe.tree import source_tree

# The file, a pattern and what replaces it, the cases that must fail, and what they must say.
BUGS = {
    "concat-skips-an-offset": (
        "src/caffe/layers/concat_layer.cpp",
        r"(    \}\n    )(offset_concat_axis \+= bottom_concat_axis;\n  \}\n\}\n\n#ifdef)",
        r"\1if (propagate_down[i]) \2",
        "generated and Concat",
        "gradient in1",
    ),
    "tanh-overflows": (
        "src/caffe/layers/tanh_layer.cpp",
        r"tanh\((bottom_data\[i\])\)",
        r"(std::exp(2 * \1) - 1) / (std::exp(2 * \1) + 1)",
        "generated and TanH",
        "is nan",
    ),
    "dropout-has-four-axes": (
        "src/caffe/layers/dropout_layer.cpp",
        r"rand_vec_.Reshape\(bottom\[0\]->shape\(\)\)",
        "rand_vec_.Reshape(bottom[0]->num(), bottom[0]->count(1), 1, 1)",
        "generated and Dropout",
        "in0 1x1x1x1x1",
    ),
    "sharers-have-no-learnable-id": (
        "src/caffe/net.cpp",
        r"(learnable_param_ids_\[owner_net_param_id\];\s+)learnable_param_ids_.push_back\(\w+\);",
        r"\1",
        "generated and solver-",
        'param { name: "w',
    ),
    "forward-confuses-layer-and-top": (
        "python/caffe/pycaffe.py",
        r"self.top_names\[end\] \+ blobs",
        "[end] + blobs",
        "pycaffe-api",
        "KeyError",
    ),
    "accuracy-leaves-its-scratch": (
        "src/caffe/layers/accuracy_layer.cu",
        r"caffe_gpu_set\(bottom\[0\]->count\(\), Dtype\(0\), bottom\[0\]->mutable_gpu_diff\(\)\);",
        "",
        "generated and nets-",
        'type: "Accuracy"',
    ),
}


def with_bug(name, folder):
    file, pattern, replacement, *_ = BUGS[name]
    tree = shutil.copytree(source_tree(BuildOptions()), folder / "fork")
    text, count = re.subn(pattern, replacement, (tree / file).read_text())
    assert count == 1
    (tree / file).write_text(text)
    return tree


def failures(cli, tree, selection, *more):
    target = ["--caffe=emulated-gpu", "--source-tree", tree]
    done = cli("run", *target, "-x", "-n0", "-k", selection, "--json=report.json", *more)
    return [result for result in done.json()["results"] if result["verdict"] == "failed"]


@pytest.mark.parametrize("name", BUGS)
def test_it_fails_a_default_run(managed, cli, tmp_path, name):
    managed("emulated-gpu")
    *_, selection, words = BUGS[name]
    [failed] = failures(cli, with_bug(name, tmp_path), selection)
    assert words in failed["reason"]


def test_a_failure_is_shrunk_to_a_reproducer_that_needs_no_harness(managed, cli, tmp_path):
    managed("emulated-gpu")
    tree = with_bug("concat-skips-an-offset", tmp_path)
    more = ["--artifacts=kept", "--seed=7", "--generate=3000", "--device=cpu"]
    [failed] = failures(cli, tree, "generated and Concat", *more)
    assert "--seed 7 --generate 3000" in failed["reason"]
    assert failed["reason"].count("bottom:") == 2 and "of 1 elements are wrong" in failed["reason"]

    def status(options):
        build = ensure_build("emulated-gpu", options)
        env = os.environ | build.env | {"PYTHON": str(build.python), "PATH": os.environ["PATH"]}
        return subprocess.run([f"{failed['artifacts']}/run.sh"], env=env, capture_output=True)

    assert b"gradient in1 is" in status(BuildOptions(source_tree=tree)).stderr
    assert status(BuildOptions()).returncode == 0


# Each needs an unusual input: no label that counts, two axes, no top, and weights in the prototxt.
UNUSUAL = {
    "Accuracy": ("accuracy", "(count == 0) ? 0 :", "", "is nan"),
    "ArgMax": ("argmax", "num_top_axes < 3", "false", "ArgMax"),
    "Silence": ("silence", "mutable_cpu_diff", "mutable_cpu_data", "force_backward"),
    "Scale": ("scale", "bottom.size() < 3", "1", "reloaded: prototxt"),
}


def test_bugs_that_need_unusual_inputs_fail_a_default_run(managed, cli, tmp_path):
    managed("emulated-gpu")
    tree = shutil.copytree(source_tree(BuildOptions()), tmp_path / "fork")
    for stem, right, wrong, _ in UNUSUAL.values():
        path = tree / f"src/caffe/layers/{stem}_layer.cpp"
        path.write_text(path.read_text().replace(right, wrong))
    target = ["--caffe=emulated-gpu", "--source-tree", tree, "--device=cpu"]
    done = cli(
        "run", *target, "-k", f"generated and ({' or '.join(UNUSUAL)})", "--json=report.json"
    )
    results = {result["variant"]: result for result in done.json()["results"]}
    for kind, (*_, words) in UNUSUAL.items():
        assert results[kind]["verdict"] == "failed" and words in results[kind]["reason"]
