"""A job is read as Caffe reads it: its text, its old formats, its stages and its levels."""

import os

import pytest

from caffe_faults.data import limits
from caffe_faults.errors import CannotRun
from caffe_faults.job.request import JobRequest
from caffe_faults.job.spans import spans_of
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import dense, lmdb_feed

NET = tiny.classifier().encode()
SPELLINGS = {
    "crlf": NET.replace(b"\n", b"\r\n"),
    "latin-1-comment": b"# r\xe9seau\n" + NET,
    "single-quotes-and-commas": NET.replace(b'"\n', b'",\n').replace(b'"', b"'"),
    "byte-order-mark": b"\xef\xbb\xbf" + NET,
    "no-break-space": NET.replace(b"  top", b"\xc2\xa0top"),
    "utf-16": NET.decode().encode("utf-16"),
    "cut-short": NET[:-3],
    "field-given-twice": NET.replace(b"batch_size: 6", b"batch_size: 6 batch_size: 6"),
}
OLD_NET = """
    layers { name: "feed" type: DATA top: "data" top: "label" include { phase: TRAIN }
             data_param { source: "train_lmdb" backend: LMDB batch_size: 6 scale: 0.004 } }
    layers { name: "never" type: DATA top: "data" include { phase: TEST } }
    %s
    layers { name: "score" type: INNER_PRODUCT bottom: "data" top: "score"
             inner_product_param { num_output: %d weight_filler { type: "xavier" } } }
    layers { name: "loss" type: SOFTMAX_LOSS bottom: "score" bottom: "label" top: "loss" }
"""


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text_is_accepted_only_where_caffe_accepts_it(job, check, spelling):
    job.write("net.prototxt", SPELLINGS[spelling])
    culprits = [str(finding.culprit).partition(":")[0] for finding in check().findings]
    assert culprits == ([] if job.train(may_fail=True).ok else ["net.prototxt"])


def test_a_misspelt_field_is_given_with_its_line(job, only_finding, line_of):
    job.net(tiny.classifier().replace("kernel_size", "kernel_sise"))
    finding = only_finding()
    assert str(finding.culprit) == f"layer conv1, kernel_sise ({line_of('kernel_sise')})"
    assert any("kernel_sise: 3" in line for line in finding.evidence)


def test_lines_are_found_in_every_spelling_of_a_message():
    text = '# layer {\nlayer: <\n name: "a {"\n>\nlayer [{ top: "x" },\n {\n\n p { q: 1 } }]'
    line_of = spans_of(text).line_of
    assert line_of(("layer", 0, "name")) == 3
    assert line_of(("layer", 1, "top")) == 5
    assert line_of(("layer", 2, "p", 0, "q")) == 8
    assert line_of(("layer", 2, "p", 0, "not_written")) == 8


def test_the_old_format_is_upgraded_by_caffe_however_long(job, check):
    relus = f'layers {{ name: "{"x" * 200}%d" type: RELU bottom: "data" top: "data" }} '
    relus = "".join(relus % number for number in range(150))  # more than one log message holds
    job.net(OLD_NET % (relus, 3))
    assert check().findings == []
    job.net(OLD_NET % ("", 2))
    assert "layer loss (net.prototxt:7) takes 0 to 1" in check().findings[0].cause


@pytest.mark.parametrize(
    ("rule", "flags"),
    [('stage: "a" stage: "b"', dict(stages=("a", "b"))), ("min_level: 2", dict(level=2))],
)
def test_stage_and_level_choose_the_layers(job, check, line_of, rule, flags):
    job.net(tiny.classifier(lmdb_feed(phase="TRAIN").replace("phase: TRAIN", rule)))
    assert check(**flags).findings == []
    assert check(model="net.prototxt", **flags).findings == []
    assert str(check().findings[0].culprit) == f"layer feed, include ({line_of('include')})"


def test_a_layer_of_an_inline_test_net_is_found_in_the_solver(job, only_finding, line_of):
    job.solver(net=None, train_net="net.prototxt", test_iter=1, test_interval=1)
    inline = lmdb_feed() + dense("odd", "data", more="axis: 9")
    job.write(
        "solver.prototxt", f"{job.path('solver.prototxt').read_text()}test_net_param {{\n{inline}}}"
    )
    assert (
        str(only_finding().culprit)
        == f"layer odd, inner_product_param.axis ({line_of('axis', 'solver.prototxt')})"
    )


def test_a_missing_net_is_blamed_on_the_solvers_field(job, only_finding):
    job.solver(net="elsewhere/net.prototxt")
    finding = only_finding()
    assert str(finding.culprit) == "net (solver.prototxt:1)"
    assert "elsewhere/net.prototxt" in finding.evidence[-1]


@pytest.mark.parametrize(
    ("content", "refusal"),
    [
        (b"#" * (limits.PROTOTXT_BYTES + 1), "the limit for a prototxt"),
        (b"layer {" * 100_000, "nested more than"),
        (b"layer {}\n" * (limits.LAYERS + 1), "layers, the limit"),
        (NET.replace(b"train_lmdb", b"donn\xe9es"), "data_param.source is not UTF-8"),
        (b'layers { layer { name: "a" type: "relu" } }', "upgrade_net_proto_text"),
    ],
    ids=["size", "nesting", "layers", "latin-1-path", "format-of-2013"],
)
def test_input_beyond_the_limits_is_refused(job, check, content, refusal):
    job.write("net.prototxt", content)
    with pytest.raises(CannotRun, match=refusal):
        check()


def test_a_pipe_is_refused_and_not_waited_on(job, check):
    os.mkfifo(job.path("pipe"))
    with pytest.raises(CannotRun, match="not a regular file"):
        check(weights="pipe")


@pytest.mark.parametrize(
    ("flags", "refusal"),
    [
        ({}, "Give --solver"),
        (dict(solver="none.prototxt"), "none.prototxt does not exist"),
        (dict(solver="."), "is not a file"),
        (dict(solver="s", gpu="0;1"), "neither `all` nor device ids"),
        (dict(model="m", snapshot="s"), "With --model, give --weights"),
    ],
)
def test_flags_that_make_no_job_are_refused(tmp_path, flags, refusal):
    with pytest.raises(CannotRun, match=refusal):
        JobRequest(folder=tmp_path, **flags)
