"""`run --changed-since`: what a change selects, and that a doubt selects everything."""

import copy
import json
import os
import shutil
import subprocess
from dataclasses import replace

import pytest

from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.recipe.tree import source_tree
from caffe_faults.errors import CannotRun
from caffe_faults.nets.layers import inputs, layer
from caffe_faults.parity import own
from caffe_faults.parity.own.reach import is_fed_by
from caffe_faults.plugin.items import Planned
from caffe_faults.plugin.selection import Scope
from caffe_faults.plugin.settings import Settings

pytestmark = pytest.mark.usefixtures("programs")

LAYER = """class {0}Layer : public Layer<Dtype> {{
  float Forward_cpu() {{ return 1; }}
}};
REGISTER_LAYER_CLASS({0});
"""
TANH, RELU = "src/caffe/tanh.cpp", "src/caffe/relu.cpp"
FILES = {
    TANH: LAYER.format("TanH"),
    RELU: LAYER.format("ReLU"),
    "src/caffe/net.cpp": "int Init() { return 1; }",
    "src/caffe/proto/caffe.proto": "// 1",
    "models/net.prototxt": "# 1",
    "README.md": "1",
    "our cases/mine/case.py": "import caffe_faults  # 1",
    "base.json": '{"results": [{"fault": "generated", "variant": "ELU", "numbers": 1}]}',
}
# These stand for the catalogue.
WATCHED = {
    "tanh": ("generated", "TanH"),
    "elu": ("generated", "ELU"),
    "training": ("rmsprop-with-momentum", None),
    "unrecorded": ("pycaffe-api", None),
    "own": ("layer-parity", "own-Gain"),
}
EVERYTHING, OF_TANH = set(WATCHED), {"tanh", "unrecorded"}


def git(folder, *words):
    who = [
        "-c",
        "user.name=A",
        "-c",
        "user.email=a@example.org",
        "-c",
        "protocol.file.allow=always",
    ]
    return subprocess.check_output(["git", *who, *words], cwd=folder, text=True).strip()


def commit(folder):
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Change"]):
        git(folder, *words)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def edit(path):
    path.write_text(path.read_text().replace("1", "2"))


@pytest.fixture
def tree(tmp_path):
    commit(write(tmp_path / "my förk", FILES))
    return tmp_path / "my förk"


@pytest.fixture(scope="module")
def forms(conda, catalogue):
    found = {}
    for name, (id, variant) in WATCHED.items():
        entry = catalogue.find(id)
        form = next((f for f in entry.forms_on(conda) if variant in (None, f.variant)), None)
        gain = dict(variant=variant, body=own.check_layer, arguments={"kind": "Gain"})
        found[name] = entry, form or replace(entry.forms[0], **gain)
    return found


@pytest.fixture
def select(conda, catalogue, forms):
    """Only the tree's text is read, so any build can stand behind it."""

    def selected(tree, since="HEAD", outputs=(), more_types=(), **options):
        target = copy.copy(conda)
        target.layer_types = frozenset(["TanH", "ReLU", *more_types])
        target.options = replace(conda.options, build=BuildOptions(source_tree=tree))
        settings = Settings(**{"changed_since": since, "cases": None, "baseline": None} | options)
        scope = Scope(target, settings, outputs)
        plans = {n: Planned(catalogue, settings, *forms[n], "cpu", target, None) for n in forms}
        names = {name for name, plan in plans.items() if scope.selects(plan)}
        selected.account = scope.account
        return names

    return selected


@pytest.mark.parametrize(
    ("name", "cases", "told"),
    [
        (TANH, OF_TANH, f"{TANH} (TanH). Selected 2 of 5"),
        (RELU, {"training", "unrecorded"}, f"{RELU} (ReLU)"),
        ("models/net.prototxt", {"own", "unrecorded"}, "the fork's own layers"),
        ("README.md", set(), "nothing that is built or read"),
        ("src/caffe/net.cpp", EVERYTHING, "net.cpp, which may affect anything"),
        ("src/caffe/proto/caffe.proto", EVERYTHING, "every case"),
    ],
)
def test_what_an_edit_selects(tree, select, name, cases, told):
    edit(tree / name)
    assert select(tree) == cases
    assert told in select.account


def test_a_type_whose_code_is_not_found_may_use_any_layer(tree, select):
    edit(tree / TANH)
    assert select(tree, more_types=["Gain"]) == {"own", *OF_TANH}


def test_unstaged_staged_and_committed_changes_all_count(tree, select):
    start = git(tree, "rev-parse", "HEAD")
    edit(tree / TANH)
    for words in (["status"], ["add", "-A"], ["commit", "-qm", "Edit"]):
        git(tree, *words)
        assert select(tree, start) == OF_TANH
    assert select(tree) == set()


@pytest.mark.parametrize("words", [["rm", "-q", TANH], ["mv", TANH, "src/caffe/other.cpp"]])
def test_a_layer_that_goes_or_moves_selects_everything(tree, select, words):
    git(tree, *words)
    assert select(tree) == EVERYTHING


@pytest.mark.parametrize(
    ("files", "cases"),
    [
        ({"src/caffe/new.cpp": LAYER.format("New")}, EVERYTHING),
        ({"src/caffe/new.cpp": LAYER.format("New"), ".gitignore": "new.cpp"}, EVERYTHING),
        ({"Makefile": ""}, EVERYTHING),
        ({"python/caffe/io.py": ""}, EVERYTHING),
        ({"python/layers.py": ""}, {"unrecorded"}),
        ({"docs/picture.png": "", "kept/run.sh": ""}, set()),
    ],
)
def test_untracked_files(tree, select, files, cases):
    assert select(write(tree, files), outputs=[tree / "kept"]) == cases


def test_own_cases_select_the_faults_that_they_amend_or_did(tree, select):
    cases = [tree / "our cases"]
    assert select(tree, cases=cases) == set()
    edit(tree / "our cases/mine/case.py")
    assert select(tree, cases=cases) == {"unrecorded"}
    commit(write(tree, {"our cases/mine/known.py": 'KnownFailure("rmsprop-with-momentum", "")'}))
    (tree / "our cases/mine/known.py").unlink()
    assert select(tree, cases=cases) == {"training", "unrecorded"}


def test_own_cases_that_git_cannot_see_are_run(tree, select, tmp_path):
    cases = write(tmp_path / "elsewhere", {"mine/case.py": "import caffe_faults"})
    assert select(tree, cases=[cases]) == {"unrecorded"}


def test_a_baseline_selects_the_cases_whose_rows_changed(tree, select):
    edit(tree / "base.json")
    assert select(tree, baseline=tree / "base.json") == {"elu", "unrecorded"}
    git(tree, "checkout", "base.json")
    just_saved = write(tree, {"new.json": FILES["base.json"]}) / "new.json"
    assert select(tree, baseline=just_saved) == set()


def test_an_own_layer_is_checked_again_when_one_that_feeds_it_changes(conda, tmp_path):
    layers = [
        layer("a", "TanH", "data"),
        layer("b", "ELU", "data"),
    ]
    layers += [layer("c", "Python", "a", body='python_param { module: "ours" layer: "Gain" }')]
    (tmp_path / "net.prototxt").write_text("".join([inputs(data=(2, 3)), *layers]))
    target = copy.copy(conda)
    target.options = replace(target.options, layers_from=(tmp_path,))
    assert is_fed_by(target, "Python.ours.Gain", {"TanH"})
    assert not is_fed_by(target, "Python.ours.Gain", {"ELU"})


def test_a_tree_in_a_folder_of_its_repository(tmp_path, select):
    tree = write(tmp_path / "caffe", FILES)
    (tree / TANH).rename(tmp_path / "linked.cpp")
    (tree / TANH).symlink_to(tmp_path / "linked.cpp")
    commit(tmp_path)
    edit(tree / RELU)
    assert select(tree) == {"training", "unrecorded"}
    commit(tmp_path)
    edit(tmp_path / "linked.cpp")
    assert select(tree) == OF_TANH


def test_a_tree_that_its_repository_ignores(tmp_path, select):
    tree = write(tmp_path / "caffe", FILES)
    commit(write(tmp_path, {".gitignore": "caffe"}))
    assert select(tree) == EVERYTHING


def test_a_submodule_takes_its_own_revision_or_its_superprojects(tree, tmp_path, select):
    project, inner = write(tmp_path / "project", {"README.md": ""}), tmp_path / "project/caffe"
    commit(project)
    git(project, "submodule", "add", "-q", str(tree), "caffe")
    commit(project)
    starts = [git(folder, "rev-parse", "HEAD") for folder in (project, inner)]
    edit(inner / TANH)
    for folder in (inner, project):
        assert [select(inner, start) for start in starts] == [OF_TANH] * 2
        commit(folder)
    assert select(inner, starts[0]) == OF_TANH
    assert select(inner) == set()


def test_where_git_cannot_tell_everything_is_selected(tree, tmp_path, select, monkeypatch):
    edit(tree / "README.md")
    commit(tree)
    git(tmp_path, "clone", "-q", "--depth=1", tree.as_uri(), "shallow")
    for place, since, told in (
        (tmp_path / "shallow", "HEAD~1", "shallow clone"),
        (tree, "0" * 40, "lacks that commit"),
        (write(tmp_path / "unpacked", FILES), "HEAD", "git says"),
        (None, "HEAD", "no --source-tree"),
    ):
        assert select(place, since) == EVERYTHING
        assert told in select.account
    monkeypatch.setenv("PATH", str(tmp_path))
    assert select(tree) == EVERYTHING
    assert "git cannot be run" in select.account


def test_a_hooks_variables_do_not_lead_to_another_repository(tree, select, monkeypatch):
    edit(tree / TANH)
    monkeypatch.setenv("GIT_DIR", "elsewhere")
    assert select(tree) == OF_TANH


def test_a_tree_that_was_not_rebuilt_is_refused(tree, conda):
    target = copy.copy(conda)
    target.kind, target.package, target.library = "tree", tree / "python/caffe", tree / "README.md"
    target.layer_types = frozenset(["TanH"])
    settings = Settings(changed_since="HEAD", cases=None, baseline=None)
    edit(tree / TANH)
    os.utime(target.library, (0, 0))
    with pytest.raises(CannotRun, match="Build the tree first"):
        Scope(target, settings, [])
    target.library.touch()
    assert "(TanH)" in Scope(target, settings, []).account


def test_a_mistyped_revision_is_refused_before_any_build(tree, cli):
    done = cli("run", "--caffe=source", "--source-tree", tree, "--changed-since", "mian")
    assert done.status == 2
    assert "--changed-since mian" in done.err and "no such commit" in done.err


def test_from_a_change_to_its_verdict(managed, cli, tmp_path):
    managed("source")
    tree = shutil.copytree(source_tree(BuildOptions()), tmp_path / "caffe")
    commit(tree)
    run = ("run", "--caffe=source", "--source-tree", tree, "-k", "generated and (ELU or Tile)")
    run += ("--save-baseline=base.json", "--json=report.json")
    assert cli(*run).status == 0
    before, run = (tmp_path / "base.json").read_text(), (*run, "--changed-since=HEAD")

    done = cli(*run, "--baseline=base.json")
    assert done.status == 0 and done.json()["unaffected"]
    assert "Nothing was run" in done.out and "nothing that is built or read" in done.out
    assert (tmp_path / "base.json").read_text() == before

    layer = tree / "src/caffe/layers/elu_layer.cpp"
    layer.write_text(layer.read_text().replace("+ alpha * (exp", "- alpha * (exp"))
    done = cli(*run, "--baseline=base.json")
    assert done.status == 1 and "elu_layer.cpp (ELU). Selected 1 of" in done.out
    assert [(r["variant"], r["verdict"]) for r in done.json()["results"]] == [("ELU", "failed")]
    assert "Regressions: 1." in done.out
    saved = json.loads((tmp_path / "base.json").read_text())["results"]
    assert {row["variant"]: row["verdict"] for row in saved}["Tile"] == "confirmed"
