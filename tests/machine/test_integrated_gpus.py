"""gpu-out-of-memory on Caffe's GPU code, where a mock driver describes the machine's GPUs."""

import subprocess

import pytest
from downloads import compiler

from caffe_faults.catalogue.experiment.outcome import perform
from caffe_faults.catalogue.experiment.trial import scratch_job
from caffe_faults.machine.jetson import Jetson
from caffe_faults.targets.cuda import Device, LoadedCuda
from caffe_faults.targets.gpu import Gpu
from caffe_faults.targets.request import TargetOptions, TargetRequest
from caffe_faults.targets.target import open_target

# The file GPUS has a letter for each: discrete, integrated, or one for which the question fails.
DRIVER = """
#include <stdio.h>
#include <string.h>
static char gpus[8];
int cuInit(unsigned flags) { fgets(gpus, sizeof gpus, fopen(GPUS, "r")); return 0; }
int cuDeviceGetCount(int* count) { *count = strlen(gpus); return 0; }
int cuDeviceGetAttribute(int* value, int which, int device) {
  if (which != 18 || gpus[device] == 'f') return 1;
  *value = gpus[device] == 'i';
  return 0;
}
"""


@pytest.fixture(scope="module")
def driver_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    command = [*compiler(), "-shared", "-fPIC", "-xc", "-", "-o", "libcuda.so.1"]
    command += [f'-DGPUS="{folder}/gpus"']
    subprocess.run(command, input=DRIVER, text=True, cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def physical(managed, driver_folder):
    """The emulated build, passed off as one on a physical GPU."""
    managed("emulated-gpu")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LD_LIBRARY_PATH", str(driver_folder))
        target = open_target(TargetRequest("board", "emulated-gpu"), TargetOptions())
    with target:
        target.gpu = Gpu("gpu", 1)
        yield target


@pytest.fixture
def forms_on(physical, driver_folder, catalogue, monkeypatch):
    forms = catalogue.find("gpu-out-of-memory").forms
    card = LoadedCuda(devices=(Device((5, 3), 8 << 20),))
    physical.cuda = card
    monkeypatch.setattr(physical, "_answers", {})
    monkeypatch.setenv("CAFFE_FAULTS_FILL_GPU", "1")

    def describe(gpus, jetson=None):
        (driver_folder / "gpus").write_text(gpus)
        monkeypatch.setattr("caffe_faults.targets.target.find_jetson", lambda: jetson)
        return forms

    return describe


@pytest.mark.parametrize(
    ("gpus", "jetson"),
    [("i", None), ("di", None), ("f", None), ("", None), ("d", Jetson("Jetson", None, None))],
)
def test_shared_memory_is_never_asked_for_even_with_leave(physical, forms_on, gpus, jetson):
    for form in forms_on(gpus, jetson):
        for writing_a_reproducer in (False, True):
            with scratch_job(physical, "gpu") as job:
                job.writing_only = writing_a_reproducer
                assert "shares the system's" in perform(form, job).detail
                assert not job.commands


def test_a_discrete_card_is_exhausted(physical, forms_on):
    trigger, _ = forms_on("dd")
    with scratch_job(physical, "gpu") as job:
        assert "out of memory" in perform(trigger, job).detail
