"""What cases are built from: the files that a job writes, and the signature of a silent fault."""

import math
from contextlib import nullcontext

import numpy as np
import pytest

from caffe_faults import Job, Silent
from caffe_faults.catalogue.experiment.signals import WrongResult
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import lmdb_feed


@pytest.mark.parametrize("count", [1, 50, 100], ids=["one-block", "two-blocks", "three-blocks"])
def test_the_real_leveldb_reads_every_record_in_order(conda, tmp_path, count):
    job = Job(tmp_path, conda, "cpu")
    images, labels = tiny.pictures(count, size=16)
    job.leveldb("db", images, labels)
    job.net(lmdb_feed("db", count, transform="", backend="LEVELDB"))
    data, seen = tiny.fed(job)
    assert np.array_equal(data, images) and np.array_equal(seen, labels)


@pytest.mark.parametrize(
    ("seen", "predicted", "observed"),
    [
        ([1, 2.00001], [1, 2], True),
        ([0, 0], 0, True),
        ([1, 2.01], [1, 2], False),
        ([1, math.nan], [1, 2], False),
        ([1000, 0.04, 0.09], [1000, -0.05, 0], False),
        ([-3.4e38, 7, 8], [-3.4e38, 1, 2], False),
        ([1, 2, 3], [-math.inf, 100, 200], False),
        ([-math.inf, 2, 3], [-math.inf, 2, 3], True),
        ([1, 1], [1], False),
        ([], 0, False),
    ],
)
def test_only_the_predicted_result_is_a_signature(conda, tmp_path, seen, predicted, observed):
    symptom, raised = Silent("wrong", "A wrong result"), None
    try:
        Job(tmp_path, conda, "cpu").observe_close(symptom, seen, predicted, "as predicted")
    except WrongResult as wrong:
        raised = wrong.symptom
    assert (raised is symptom) == observed
    if predicted:
        with nullcontext() if observed else pytest.raises(WrongResult):
            Job(tmp_path, conda, "cpu").expect_close(seen, predicted, "it")


def test_tf32_is_off_in_a_run(conda, tmp_path):
    job = Job(tmp_path, conda, "cpu")
    run = job.python("import os; report(setting=os.environ['NVIDIA_TF32_OVERRIDE'])")
    assert run["setting"] == "0"
