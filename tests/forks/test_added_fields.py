"""Fields that a fork adds. Stock Caffe plays the fork, against a list that lacks some fields."""

import copy

import pytest

from caffe_faults.catalogue.experiment.trial import Trial
from caffe_faults.parity.added import additions
from caffe_faults.reports.numbers import movement


@pytest.fixture
def adding(catalogue, monkeypatch):
    """The results of added-fields by variant, if these were not in BVLC's Caffe."""
    stock = additions.stock()

    def conduct(target, *fields, device="cpu"):
        fewer = copy.deepcopy(stock)
        for message, name, *value in (each.split(".") for each in fields):
            fewer[message][name].remove(*value) if value else fewer[message].pop(name)
        monkeypatch.setattr(additions, "stock", lambda: fewer)
        additions.additions.cache_clear()
        entry = catalogue.find("added-fields")
        forms = entry.forms_on(target)
        return {x.variant: Trial(entry, x, target, device, ()).conduct() for x in forms}

    yield conduct
    additions.additions.cache_clear()


@pytest.mark.parametrize("build", ["conda", "source"])
def test_stock_caffe_has_no_additions(managed, adding, build):
    assert adding(managed(build)) == {}


def test_fields_that_work_only_together_are_checked_and_an_idle_one_is_listed(conda, adding):
    fields = ("new_height", "new_width", "mean_file", "mirror")
    [result] = adding(conda, *(f"ImageDataParameter.{name}" for name in fields)).values()
    assert result.verdict == "confirmed"
    assert {name.rpartition(".")[2] for name in result.numbers} == {"new_height", "new_width"}
    assert result.notes == [
        "2 of 4 in image_data_param are unchecked: "
        "mean_file (no value is known); mirror (no effect)"
    ]


def test_a_group_with_no_field_checked_is_skipped(conda, adding):
    [result] = adding(conda, "PoolingParameter.pool.STOCHASTIC").values()  # it has no CPU code
    assert result.verdict == "skipped" and "pool: STOCHASTIC (no value ran)" in result.reason


def test_a_rate_policy_is_found_in_a_solver_and_tried_with_its_list(
    conda, adding, monkeypatch, tmp_path
):
    texts = {tmp_path: 'base_lr: 1 lr_policy: "multistep" stepvalue: 50000'}
    monkeypatch.setattr(additions.library_of(conda), "texts", texts)
    monkeypatch.setattr(additions, "POLICIES", ["fixed"])
    first, again = (adding(conda, "SolverParameter.stepvalue")["solver"] for _ in range(2))
    assert {"SGD, stepvalue", "SGD, lr_policy: multistep"} <= first.numbers.keys()
    assert not any(movement(first.numbers[name], again.numbers[name]) for name in first.numbers)


def test_a_switch_that_breaks_a_gradient_fails(managed, adding):
    """On the GPU, that of ContrastiveLoss's legacy_version is one of Caffe's own bugs."""
    target = managed("emulated-gpu")
    [result] = adding(target, "ContrastiveLossParameter.legacy_version", device="gpu").values()
    assert result.verdict == "failed" and "legacy_version: true" in result.reason
