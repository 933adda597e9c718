"""`check` warns of bad settings, and of just those bugs in Caffe that a job would meet."""

import pytest

from caffe_faults.catalogue.conditions import Met
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, layer, lmdb_feed, relu, softmax_loss

CONV = conv("conv1", "data")
LRN = "lrn_param { norm_region: WITHIN_CHANNEL k: 2 }"
ROWS = "reshape_param { shape { dim: 0 dim: -1 } }"


def faults(report):
    return [finding.fault for finding in report.findings]


@pytest.mark.parametrize(
    ("hidden", "fault"),
    [
        (CONV + layer("out", "LRN", "conv1", body=LRN), "lrn-within-channel-ignores-k"),
        (
            CONV + relu("conv1") + layer("out", "Power", "conv1", body="power_param { power: 3 }"),
            "power-gradient-nan-at-zero",
        ),
    ],
)
def test_a_setting_that_caffe_gets_wrong_is_found(job, check, hidden, fault):
    tiny.write(job, tiny.classifier(hidden=hidden, score=dense("score", "out")))
    assert faults(check())[0] == fault


def test_flatten_after_reshape_is_harmless_with_no_weights_below(job, check):
    hidden = layer("rows", "Reshape", "data", body=ROWS) + layer("flat", "Flatten", "rows")
    tiny.write(job, tiny.classifier(hidden=hidden, score=dense("score", "flat")))
    assert faults(check()) == []


@pytest.mark.parametrize(("mode", "found"), [("GPU", ["inner-product-transpose-gpu"]), ("CPU", [])])
def test_a_bug_of_the_gpu_is_found_only_there(job, check, managed, mode, found):
    score = dense("score", "conv1", more='transpose: true weight_filler { type: "xavier" }')
    net = tiny.classifier(lmdb_feed(batch=1), score=score, loss=softmax_loss())
    tiny.write(job, net, solver_mode=mode, base_lr=0.001)
    assert faults(check(target=managed("emulated-gpu"))) == found


def test_a_build_that_does_not_show_the_trigger_gets_no_warning(job, check, catalogue, monkeypatch):
    """On conda, this fault's first trigger is `absent`."""
    fault = catalogue.find("detectnet-box-types")
    absent = [form for form in fault.forms if form.variant == "floats"]
    monkeypatch.setattr(fault, "condition", lambda scene: [Met(scene.layers[0])])
    monkeypatch.setattr(fault, "forms", absent)
    assert faults(check()) == []
    monkeypatch.setattr(fault, "forms", catalogue.find("lr-policy-missing").forms)
    assert faults(check()) == ["detectnet-box-types"]


@pytest.mark.parametrize(("field", "value"), [("momentum", 9), ("base_lr", -1)])
def test_a_setting_that_cannot_converge_is_not_taken_for_a_high_rate(job, check, field, value):
    tiny.write(job, **{field: value})
    (finding,) = check().findings
    assert finding.cause.startswith(f"{field} is {value},")
