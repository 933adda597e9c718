"""`patch` on copies of Debian's source, as forks change and save it."""

import re
import shutil
import subprocess

import pytest

from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.recipe.tree import source_tree
from caffe_faults.commands.patch.draft import TreeDraft
from caffe_faults.commands.patch.mending import drafted, read_code
from caffe_faults.commands.patch.porting import port
from caffe_faults.commands.patch.returns import with_returns

LAYERS = "src/caffe/layers"
LRN_K, PADDING = "lrn-within-channel-ignores-k", "forward-backward-all-keeps-padding"
APPLIERS = {"git": ["git", "apply", "--whitespace=nowarn"], "patch": ["patch", "-p1", "-s"]}


@pytest.fixture
def tree(tmp_path):
    unread = shutil.ignore_patterns("data", "docs", "examples", "models")
    return shutil.copytree(source_tree(BuildOptions()), tmp_path / "my fork", ignore=unread)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def apply(draft, applier="git"):
    diff = draft.diff().encode(errors="surrogateescape")
    subprocess.run(APPLIERS[applier], input=diff, cwd=draft.tree, check=True)


def read(tree, faults):
    original = TreeDraft.of(tree)
    mends = [read_code(fault, original) for fault in faults if fault.patch]
    return drafted(mends, original), {mend.status for mend in mends}


def test_every_bug_in_caffe_has_a_patch(catalogue):
    assert [fault.id for fault in catalogue.faults if fault.is_caffe_bug and not fault.patch] == []


@pytest.mark.parametrize("applier", APPLIERS)
def test_both_diffs_apply_once_to_a_tree_however_it_is_saved(tree, catalogue, applier):
    for path in [*tree.glob("src/caffe/**/*.c[pu]*"), *tree.glob("include/**/*.hpp")]:
        text = re.sub(rb"(?m)^  ", b"\t", path.read_bytes()).replace(
            b"bottom[0]->", b"bottom[0] ->"
        )
        text = text.replace(b") {\n", b")  // \xd6\xd0 { caf\xe9\n{\n").rstrip()
        path.write_bytes(text.replace(b"\n", b"\r\n"))
    for path in (
        tree / "python/caffe/pycaffe.py",
        tree / "CMakeLists.txt",
        *tree.glob("cmake/*.*"),
    ):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    (mended, statuses), ported = read(tree, catalogue.faults), TreeDraft.of(tree)
    assert statuses == {"unconfirmed"}
    assert {change.status for change in port(ported)} == {"changed"}
    apply(mended, applier)
    for path, text in mended.edited.items():
        assert (tree / path).read_bytes() == text.encode(errors="surrogateescape")
        assert not re.search(r"(?<!\r)\n", text), path
    apply(ported, applier)
    again, statuses = read(tree, catalogue.faults)
    assert (statuses, port(again), again.diff()) == ({"absent"}, [], "")


@pytest.mark.parametrize(
    ("fault", "file", "old", "new"),
    [
        (LRN_K, "lrn_layer.cpp", "set_shift(Dtype(1))", "set_shift(one);  // set_shift(Dtype(1))"),
        (LRN_K, "lrn_layer.cpp", "k_ = ", "constant_ = "),
        (LRN_K, "lrn_layer.cpp", "set_scale(alpha_)", "set_scale(alpha_), set_shift(Dtype(1))"),
        ("scale-gradient-at-batch-1", "scale_layer.cu", "if (outer_dim_ != 1)", "if (many)"),
        ("prelu-gpu-larger-pictures", "prelu_layer.cpp", "top[0]->Resh", "if (x) top[0]->Resh"),
    ],
)
def test_code_that_differs_gets_no_edit_and_no_all_clear(tree, catalogue, fault, file, old, new):
    edit(tree / LAYERS / file, old, new)
    draft, statuses = read(tree, [catalogue.find(fault)])
    assert (statuses, draft.diff()) == ({"not-placed"}, "")


def test_only_a_build_confirms_a_patch_or_clears_a_tree(tree, cli, own_case, managed):
    """The patches are to Python, so that nothing is compiled."""
    managed("source")
    cases = own_case("""
        def declare(id, old, new):
            wrong = Silent("wrong", "It is missing")
            patch = Patch("", Hunk("python/caffe/__init__.py", "", old, new))
            words = dict(source=Source(""), cause="", fix="")
            fault = Fault(id, id, **words, symptoms=[wrong], patch=patch)

            @fault.case(trigger=dict(name=id.title()), fixes={"net": dict(name="Net")})
            def lookup(job, name):
                run = job.python(f"report(found=hasattr(caffe, '{name}'))")
                job.observe(wrong, not run["found"], "it is missing")
                job.expect(run["found"], "it is missing")

            return fault

        faults = [
            declare("useless", "from . import io", "...\\nOther = io"),
            declare("classifier", "from .detector import Detector", "...\\nClassifier = 0"),
            declare("missing", "no such code", "Missing = 1"),
        ]
    """)
    ids = [PADDING, "inner-product-transpose-gpu", "useless", "classifier", "missing"]
    before = TreeDraft.of(tree).originals
    only = [f"--only={id}" for id in ids]
    done = cli("patch", tree, "--caffe=source", "--cases", cases, "--json=report.json", *only)
    assert {each["fault"]: (each["status"], each["has_bug"]) for each in done.json()["faults"]} == {
        PADDING: ("confirmed", True),
        "inner-product-transpose-gpu": ("unconfirmed", None),
        "useless": ("not-mended", True),
        "classifier": ("absent", False),
        "missing": ("not-placed", True),
    }
    files = re.findall(r"(?m)^\+\+\+ b/(.*)", done.out)
    assert files == ["python/caffe/pycaffe.py", f"{LAYERS}/inner_product_layer.cu"]
    assert (done.status, TreeDraft.of(tree).originals) == (1, before)


def test_port_drops_a_compiler_that_is_named_by_its_version(tree):
    edit(tree / "CMakeLists.txt", "project(", "SET(CMAKE_CXX_COMPILER g++-5)\nproject(")
    (tree / "Makefile.config").write_text("CUSTOM_CXX := /usr/bin/g++-4.8\n")
    port(draft := TreeDraft.of(tree))
    assert "g++-5" not in draft["CMakeLists.txt"]
    assert draft["Makefile.config"] == "CUSTOM_CXX := /usr/bin/g++\n"


@pytest.mark.parametrize(
    ("code", "lacks_one"),
    [
        ("int f(int x) { g(x); }", True),
        ("bool A<T>::f() const { if (x) return true; }", True),
        ("float* f() { for (;x;) { return y; } }", True),
        ("void f() { g(); }", False),
        ("int main() { g(); }", False),
        ("int f() { return g({1, 2}); }", False),
        ("int f() { if (x) { return 1; } else { LOG(FATAL) << x; } }", False),
    ],
)
def test_a_function_that_can_end_without_a_return_gets_one(code, lacks_one):
    assert ("return {};" in with_returns("a.cpp", code)) == lacks_one


def test_a_folder_that_is_not_caffe_is_refused(cli, tmp_path):
    done = cli("patch", tmp_path)
    assert (done.status, done.out) == (2, "")
    assert "not a Caffe source tree" in done.err
