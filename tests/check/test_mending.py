"""Fixes are tried on a copy, shown as a diff, and confirmed only where they work."""

import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from caffe_faults import Guess, SetField
from caffe_faults.commands.check import check as checking
from caffe_faults.commands.check.mending.guessing import meant, nearby
from caffe_faults.commands.check.mending.rewriting import with_field
from caffe_faults.job.request import JobRequest
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, layer, lmdb_feed, pool, relu

NET = "# caf\u00e9, my net {\n" + tiny.classifier(
    hidden=conv("conv1", "data") + relu("conv1") + pool("pool1", "conv1", method="AVE"),
    score=dense("score", "pool1"),
)
SPREAD = """  inner_product_param {
    num_output: 3  # classes
    weight_filler { type: "xavier" }
  }
"""
NET = NET.replace(
    '  inner_product_param { num_output: 3 weight_filler { type: "xavier" } }\n', SPREAD
)
SOLVER = {"solver": "solver.prototxt"}
EVEN_LRN = tiny.classifier(
    hidden=conv("conv1", "data")
    + layer("norm", "LRN", "conv1", body="lrn_param { local_size: 4 }"),
    score=dense("score", "norm"),
)
# What is right, and what is written for it. The fix must give the right text back.
SLIPS = {
    "field": ("kernel_size: 2", "kernal_size: 2"),
    "constant": ("AVE", "AVERAGE"),
    "quoted-constant": ("AVE", '"AVE"'),
    "old-type": ('"InnerProduct"', "INNER_PRODUCT"),
    "type": ('"ReLU"', '"Relu"'),
    "blob": ('bottom: "pool1"', 'bottom: "pool_1"'),
    "fraction": ("batch_size: 6", "batch_size: 6.0"),
    "equals": ("num_output: 3", "num_output = 3"),
    "slashes": ("# classes", "// classes"),
    "open-quote": ('top: "pool1"', 'top: "pool1'),
    "curly-quotes": ('"ReLU"', "\u201cReLU\u201d"),
    "twice": ("    num_output: 3", "    num_output: 3\n    num_output: 3"),
    "layer-left-open": ("stride: 2 }\n}\n", "stride: 2 }\n"),
    "block-left-open": ('"xavier" }\n  }\n', '"xavier" }\n'),
    "extra-brace": ("stride: 2 }\n}\n", "stride: 2 }\n}\n}\n"),
    "wrong-block": (
        '    weight_filler { type: "xavier" }\n  }\n',
        '  }\n  weight_filler { type: "xavier" }\n',
    ),
    "path": ('"train_lmdb"', '"/home/author/data/train_lmdb"'),
}


@pytest.fixture
def mended(job, catalogue):
    def run(catalogue=catalogue, **flags):
        request = JobRequest(folder=job.folder, **(flags if "model" in flags else SOLVER | flags))
        return checking.check_and_mend(job.target, request, catalogue).findings

    return run


def patch(job, diff, folder="."):
    subprocess.run(["patch", "-tp0", "-d", folder], input=diff.encode(), cwd=job.folder, check=True)


def with_edits(catalogue, **edits):
    """The catalogue, in which these faults propose other edits."""
    entries = {
        name: replace(entry, edits=edits[name]) if name in edits else entry
        for name, entry in catalogue.entries.items()
    }
    return replace(catalogue, entries=entries)


@pytest.mark.parametrize("slip", SLIPS)
def test_the_diff_gives_back_the_text_that_was_meant(job, mended, slip):
    right, wrong = SLIPS[slip]
    written = NET.replace(right, wrong).encode()
    job.path("net.prototxt").write_bytes(written)
    fix = mended()[0].confirmed_fix
    assert job.path("net.prototxt").read_bytes() == written
    assert fix.then is None
    patch(job, fix.diff)
    assert job.path("net.prototxt").read_text() == NET


@pytest.mark.parametrize(
    "form",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: re.sub(rb"#.*|\n", b" ", text),
        lambda text: text.replace(b"  ", b"\t"),
        lambda text: text.replace(b'name: "pool1"', b'name: "pool1" # caf\xe9'),
    ],
    ids=["crlf", "no-last-newline", "tabs", "latin-1"],
)
def test_the_diff_applies_to_any_text(job, mended, form):
    job.write("net.prototxt", form(NET.replace("kernel_size: 2", "kernal_size: 2").encode()))
    patch(job, mended()[0].confirmed_fix.diff)
    assert job.path("net.prototxt").read_bytes() == form(NET.encode())


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("{folder}/abs.prototxt", "."),
        ('my "n\u00e9t"\t\\.prototxt', "."),
        ("n\u00e9t.prototxt", "."),
        ("train_lmdb/../other.prototxt", "."),
        ("link.prototxt", "."),
        ("../outside.prototxt", ".."),
    ],
)
def test_the_diff_applies_under_any_name(job, mended, name, folder):
    name = name.format(folder=job.folder)
    job.path("link.prototxt").symlink_to("net.prototxt")
    (job.folder / name).write_text(NET.replace("kernel_size: 2", "kernal_size: 2"))
    fix = mended(model=name)[0].confirmed_fix
    assert fix.folder == folder
    patch(job, fix.diff, folder)
    assert (job.folder / name).read_text() == NET


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("batch_size: 6", "batch_size: 6.000"),
        ("batch_size: 6", "batch_size: 1e1"),
        ("batch_size: 6", "batch_size: 2\u00b2"),
        ("    num_output: 3", "    num_output: 9\n    num_output: 3"),
        ('"ReLU"', '"GELU"'),
        ("AVE", "MAXOUT"),
        ('bottom: "pool1"', 'bottom: "pool2"'),
    ],
)
def test_text_whose_meaning_is_a_guess_has_no_confirmed_fix(job, mended, right, wrong):
    job.write("net.prototxt", NET.replace(right, wrong))
    assert mended()[0].confirmed_fix is None


def test_a_value_that_works_is_told_and_not_confirmed(job, mended):
    job.solver(max_iter=30, lr_policy="step", gamma=0.5)
    (finding,) = mended()
    assert finding.confirmed_fix is None and "A copy with stepsize 10 " in finding.fix


@pytest.mark.parametrize(
    ("written", "there", "found"),
    [
        ("trian_lmdb", ["train_lmdb"], "train_lmdb"),
        ("/home/me/data/val/list.txt", ["data/val/list.txt"], "data/val/list.txt"),
        ("list.txt", ["models/list.txt"], "models/list.txt"),
        ("data/val/list.txt", ["data/train/list.txt"], None),
        ("data/val/list.txt", ["list.txt"], None),
        ("data/cats/list.txt", ["data/dogs/list.txt"], None),
        ("data/list.txt", ["data/other", "list.txt"], None),
        ("list.txt", ["a/list.txt", "b/list.txt"], None),
        ("list.txt", ["val/list.txt"], None),
        ("imagenet_val_lmdb", ["imagenet_train_lmdb"], None),
        ("mean_a.binaryproto", ["mean_b.binaryproto"], None),
        ("s_iter_100.caffemodel", ["s_iter_1000.caffemodel"], None),
    ],
)
def test_a_missing_file_is_not_swapped_for_another(tmp_path, written, there, found):
    for name in there:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert nearby(written, tmp_path) == found


@pytest.mark.parametrize(
    ("validation", "solver"),
    [
        (lmdb_feed("elsewhere/train_lmdb", name="other", phase="TEST"), {}),
        ("", {}),
        ("", {"net": None, "train_net": "net.prototxt"}),
    ],
    ids=["same-name", "no-layer", "no-test-net"],
)
def test_no_fix_tests_on_the_training_data_or_drops_the_tests(job, mended, validation, solver):
    job.net(tiny.classifier(lmdb_feed(phase="TRAIN") + validation))
    job.solver(max_iter=3, test_iter=1, test_interval=1, **solver)
    assert mended()[0].confirmed_fix is None


def test_of_two_edits_that_work_neither_is_confirmed(job, mended, catalogue):
    job.net(EVEN_LRN)

    def sizes(broken):
        return [SetField(broken.layer, "lrn_param.local_size", size) for size in (3, 5)]

    for edits in (sizes, lambda broken: [Guess(sizes(broken)[0])]):
        (finding,) = mended(with_edits(catalogue, **{"lrn-size-even": edits}))
        assert finding.confirmed_fix is None


def test_stored_weights_below_the_last_layer_are_not_dropped(job, mended):
    tiny.pretrain(job, tiny.classifier(hidden=conv("conv1", "data", 7)))
    job.net(tiny.classifier())
    assert mended(weights="base_iter_10.caffemodel")[0].confirmed_fix is None


def test_a_later_failure_is_named(job, mended):
    job.write("net.prototxt", NET.replace("pool: AVE", "pol: AVE").replace("InnerProduct", "Odd"))
    fix = mended()[0].confirmed_fix
    assert "+  pooling_param { pool: AVE" in fix.diff
    assert (fix.then.culprit.layer, fix.then.culprit.field) == ("score", "type")


@pytest.mark.parametrize(
    "edit",
    [
        lambda broken: SetField(broken.layer, "lrn_param.local_size", 6),
        lambda broken: SetField(broken.layer, "type", "Eltwise"),
        lambda broken: SetField(broken.layers[1], "type", "Missing"),
        lambda broken: SetField(broken.solver, "type", "Missing"),
        lambda broken: SetField(broken.layer, "no_such_field", 1),
        lambda broken: 1 / 0,
    ],
    ids=["same", "same-layer", "earlier-layer", "solver", "unknown-field", "raises"],
)
def test_an_edit_that_does_not_work_is_not_shown(job, mended, catalogue, edit):
    job.net(EVEN_LRN)
    (finding,) = mended(with_edits(catalogue, **{"lrn-size-even": lambda job: [edit(job)]}))
    assert (finding.fault, finding.confirmed_fix) == ("lrn-size-even", None)


def test_the_rival_whose_fix_works_comes_first_unless_they_share_it(job, mended, catalogue):
    job.net(EVEN_LRN)
    first, second = "lrn-size-even", "twin"
    twin = replace(catalogue.entries[first], id=second)
    catalogue = replace(catalogue, entries={**catalogue.entries, second: twin})

    def size(value):
        return lambda broken: [SetField(broken.layer, "lrn_param.local_size", value)]

    for winner, loser in ((first, second), (second, first)):
        (finding,) = mended(with_edits(catalogue, **{winner: size(3), loser: size(2)}))
        assert (finding.fault, finding.inferred) == (winner, False)
    (finding,) = mended(with_edits(catalogue, **{first: size(3), second: size(3)}))
    assert finding.inferred and finding.confirmed_fix


def test_a_layer_whose_weights_do_not_fit_is_renamed_and_its_blob_is_not(job, mended):
    tiny.pretrain(job, tiny.classifier(score=dense("score", "conv1", 5)))
    fix = mended(weights="base_iter_10.caffemodel")[0].confirmed_fix
    changed = [line for line in fix.diff.splitlines()[2:] if line[0] in "+-"]
    assert changed == ['-  name: "score"', '+  name: "score_new"']


def test_a_healthy_job_is_checked_once(mended, monkeypatch):
    monkeypatch.setattr(checking, "mend", lambda *_: pytest.fail("a fix was looked for"))
    assert mended() == []


def test_the_command_prints_the_fix_and_stores_it(job, cli, tmp_path):
    job.net(tiny.classifier(lmdb_feed(backend=None)))
    shutil.copytree(job.folder, tmp_path, dirs_exist_ok=True)
    flags = ["check", "--solver", "solver.prototxt", "--caffe", "conda", "--json", "report.json"]
    done = cli(*flags)
    assert done.status == 1
    assert "passes the whole check.\n  Apply it with patch -p0\n--- net.prototxt\n" in done.out
    fix = done.json()["findings"][0]["confirmed_fix"]
    assert "batch_size: 6 backend: LMDB }" in fix["diff"]
    assert (fix["flags"], fix["then"]) == ({}, None)
    assert cli(*flags, "--no-fixes").json()["findings"][0]["confirmed_fix"] is None
    patch(job, done.out)
    assert "backend: LMDB" in job.path("net.prototxt").read_text()


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        ("top", ["c"], 'layer {\n\ttop: "c" # one\n\tparam {}\n}'),
        ("param.lr_mult", 0, 'layer {\n\ttop: "a" # one\n\ttop: "b"\n\tparam { lr_mult: 0}\n}'),
        ("param.0", None, 'layer {\n\ttop: "a" # one\n\ttop: "b"\n}'),
        (
            "include.phase",
            "TEST",
            'layer {\n\ttop: "a" # one\n\ttop: "b"\n\tparam {}\n\tinclude { phase: TEST }\n}',
        ),
    ],
)
def test_only_the_field_changes(conda, field, value, expected):
    text = 'layer {\n\ttop: "a" # one\n\ttop: "b"\n\tparam {}\n}'
    descriptor = conda.schema.message("LayerParameter").DESCRIPTOR
    assert with_field(text, ("layer", 0), descriptor, field, value) == expected


@pytest.mark.parametrize("name", ["ReLU6", "CReLU", "GELU", "BatchRenorm", "conv2"])
def test_another_things_name_is_no_misspelling(name):
    assert meant(name, ["ReLU", "BatchNorm", "conv1"]) == []
