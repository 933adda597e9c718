import threading
from contextlib import ExitStack

import pytest

from caffe_faults.targets.gpu import Gpu, gpu_slot, visible_devices


@pytest.fixture(autouse=True)
def own_locks(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


def test_runs_spread_before_they_share():
    with ExitStack() as held:
        assert [held.enter_context(gpu_slot(["0", "1"], 2)) for _ in range(4)] == list("0101")


def test_a_full_gpu_makes_the_next_run_wait():
    entered = threading.Event()

    def second():
        with gpu_slot(["0"], 1):
            entered.set()

    with gpu_slot(["0"], 1):
        threading.Thread(target=second, daemon=True).start()
        assert not entered.wait(0.3)
    assert entered.wait(60)


def test_a_run_in_cpu_mode_takes_a_place_too(job, monkeypatch):
    """A CUDA build opens the GPU whatever the mode."""
    monkeypatch.setattr(job.target, "gpu", Gpu("gpu", 2))
    with gpu_slot(["0"], 2), gpu_slot(["0"], 2):
        run = job.python("import os; report(card=os.environ['CUDA_VISIBLE_DEVICES'])")
    assert run["card"] == "1"


def test_only_visible_devices_are_used(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3, GPU-abc,-1,5")
    assert visible_devices(2) == ["3", "GPU-abc"]
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert visible_devices(2) == ["0", "1"]
