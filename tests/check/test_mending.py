"""Fixes are tried on a copy, shown as a diff, and confirmed only where they work."""

import shutil
import subprocess
from dataclasses import replace

import pytest

from caffe_faults import SetField
from caffe_faults.commands.check import check as checking
from caffe_faults.commands.check.mending.guessing import meant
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
    "twice": ("    num_output: 3", "    num_output: 9\n    num_output: 3"),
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
        request = JobRequest(folder=job.folder, solver="solver.prototxt", **flags)
        return checking.check_and_mend(job.target, request, catalogue).findings

    return run


def patch(job, diff):
    subprocess.run(["patch", "-p0", "--binary"], input=diff.encode(), cwd=job.folder, check=True)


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


def test_windows_line_ends_and_a_last_line_without_one_are_kept(job, mended):
    solver = job.path("solver.prototxt")
    written = (solver.read_text().replace('"fixed"', '"step"') + "gamma: 0.5 # half").encode()
    solver.write_bytes(written.replace(b"\n", b"\r\n"))
    patch(job, mended()[0].confirmed_fix.diff)
    assert solver.read_bytes().endswith(b"\r\ngamma: 0.5 # half\r\nstepsize: 1")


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
    assert "a copy of the job passes the whole check.\n    --- net.prototxt\n" in done.out
    fix = done.json()["findings"][0]["confirmed_fix"]
    assert "batch_size: 6 backend: LMDB }" in fix["diff"]
    assert (fix["flags"], fix["then"]) == ({}, None)
    assert cli(*flags, "--no-fixes").json()["findings"][0]["confirmed_fix"] is None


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


@pytest.mark.parametrize("name", ["ReLU6", "CReLU", "ConvolutionDepthwise", "conv2"])
def test_another_things_name_is_no_misspelling(name):
    assert meant(name, ["ReLU", "Convolution", "conv1"]) == []
