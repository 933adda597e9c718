"""The GPU cases on the emulated build: where they die, and what must not count as them."""

from dataclasses import replace

import pytest

from caffe_faults.catalogue.experiment.outcome import perform
from caffe_faults.catalogue.experiment.trial import Trial, scratch_job
from caffe_faults.catalogue.experiment.verdict import judge_trigger


@pytest.fixture(scope="module")
def emulated(managed):
    return managed("emulated-gpu")


def form_of(entry, variant, name="trigger"):
    return next(form for form in entry.forms if (form.variant, form.name) == (variant, name))


@pytest.mark.parametrize(
    ("fault", "variant", "symptom", "place"),
    [
        ("gpu-mode-after-solver", "step", "step", "benchmark.cpp:30]"),
        ("gpu-mode-after-solver", "teardown", "teardown", "benchmark.cpp:18]"),
        ("label-out-of-range", "far-outside", "cublas", "math_functions.cu:141]"),
        ("gpu-out-of-memory", "one-large-batch", "refused", "syncedmem.cpp:"),
        ("gpu-invalid-device-ordinal", "flag", "refused", "common.cpp:"),
    ],
)
def test_it_dies_at_the_reported_check(emulated, catalogue, fault, variant, symptom, place):
    entry = catalogue.find(fault)
    result = Trial(entry, form_of(entry, variant), emulated, "gpu", entry.symptoms).conduct()
    assert (result.verdict, result.symptom_name) == ("reproduced", symptom)
    assert result.symptom.startswith(place)
    assert result.evidence == "emulated-gpu"


@pytest.mark.parametrize(
    ("build", "env", "words"),
    [
        ("conda", {}, "Cannot use GPU in CPU-only Caffe"),
        ("emulated-gpu", {"CUDA_VISIBLE_DEVICES": ""}, "no CUDA-capable device"),
    ],
)
def test_a_gpu_that_cannot_work_is_not_the_ordering_fault(managed, catalogue, build, env, words):
    """The script fails in the same timer, so the file's name alone proves nothing."""
    entry = catalogue.find("gpu-mode-after-solver")
    with scratch_job(managed(build), "cpu") as job:
        job.net('layer { name: "x" type: "DummyData" top: "x" dummy_data_param { shape {} } }')
        job.solver()
        script = 's = caffe.get_solver("solver.prototxt"); caffe.set_mode_gpu(); s.step(1)'
        run = job.python(script, set_device=False, env=env, may_fail=True)
    assert run.fatal_line.startswith("benchmark.cpp:") and words in run.fatal_line
    assert not any(symptom.matches(run.errors, run.signal, run.log) for symptom in entry.symptoms)


def test_the_teardown_is_not_taken_for_a_wrong_device_id(catalogue):
    line = "benchmark.cpp:18] Check failed: error == cudaSuccess (10 vs. 0) invalid device ordinal"
    matched = [
        fault.id
        for fault in catalogue.faults
        if any(symptom.matches([line], "SIGABRT", line) for symptom in fault.symptoms)
    ]
    assert matched == ["gpu-mode-after-solver"]


def test_a_large_card_is_filled_only_with_leave(emulated, catalogue, monkeypatch):
    form = form_of(catalogue.find("gpu-out-of-memory"), "one-large-batch")
    # Blobs small enough that the emulated card takes several, as a card over 8 GiB does.
    monkeypatch.setitem(form.body.__globals__, "LARGEST_BLOB_BYTES", 3 << 20)
    monkeypatch.delenv("CAFFE_FAULTS_FILL_GPU", raising=False)
    with scratch_job(emulated, "gpu") as job:
        assert "CAFFE_FAULTS_FILL_GPU=1" in perform(form, job).detail
        assert not job.runs
    monkeypatch.setenv("CAFFE_FAULTS_FILL_GPU", "1")
    with scratch_job(emulated, "gpu") as job:
        assert "out of memory" in perform(form, job).detail


def test_the_old_gpus_case_is_a_healthy_job_on_a_newer_one(managed, catalogue):
    """It needs hardware. This much keeps a mistake in it from waiting for that."""
    entry = catalogue.find("gpu-cudnn-arch-mismatch")
    for form in entry.forms:
        with scratch_job(managed("emulated-cudnn"), "gpu") as job:
            assert perform(form, job).kind == "skipped"
            outcome = perform(replace(form, needs=()), job)
        assert judge_trigger(outcome, entry.symptoms, lambda: True).verdict == "absent"


def test_results_name_the_emulated_cudnn_on_either_device(managed, cli):
    managed("emulated-cudnn")
    wanted = "cudnn-dilated or (cudnn-cuda-mismatch and tool)"
    done = cli("run", "--caffe=emulated-cudnn", "-k", wanted, "--json=report.json", "-v")
    assert {(r["evidence"], *r["stand_ins"]) for r in done.json()["results"]} == {
        ("cpu", "emulated-cudnn"),
        ("emulated-gpu", "emulated-gpu", "emulated-cudnn"),
    }
    assert "a model of cuDNN" in done.out and "version rule" in done.out
