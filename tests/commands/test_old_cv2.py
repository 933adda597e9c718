"""--old-cv2. The tests that need a real OpenCV 2.4 take its cv2.so from TEST_OLD_CV2."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from caffe_faults.commands.doctor.opencv import examine
from caffe_faults.errors import CannotRun
from caffe_faults.targets.old_cv2 import find_old_cv2, module_file
from caffe_faults.targets.request import TargetOptions
from caffe_faults.targets.running.run import Run

RUN = ("run", "-k", "old-cv2")


def own_cv2(target):
    loaded = map(Path, target.probe("opencv()")["libraries"])
    return next(path for path in loaded if path.match("cv2*.so"))


@pytest.fixture
def py27(managed):
    return managed("source-py27")


@pytest.fixture
def real_cv2(py27):
    if not os.environ.get("TEST_OLD_CV2"):
        pytest.skip("set TEST_OLD_CV2 to an OpenCV 2.4 cv2.so")
    return Path(os.environ["TEST_OLD_CV2"]).absolute()


def test_what_is_no_python_2_cv2_is_refused_from_the_file_alone(conda, tmp_path):
    (tmp_path / "cv2.py").write_text("def initcv2(): pass")
    for given, cause in [
        (tmp_path / "none.so", "is not a file"),
        (tmp_path, "holds no cv2.so"),
        (tmp_path / "cv2.py", "is not a cv2 module"),
        (conda.library, "is not a cv2 module"),
        (own_cv2(conda), "is for Python 3"),
    ]:
        with pytest.raises(CannotRun) as refusal:
            module_file(given)
        assert f"--old-cv2 {given} {cause}" in str(refusal.value)


@pytest.mark.parametrize(
    "command", [RUN, ("doctor",), ("show", "detectnet-two-opencvs", "--out", "out")], ids=repr
)
def test_a_later_cv2_is_refused_with_its_version(cli, py27, command):
    module = own_cv2(py27)
    finished = cli(*command, "--caffe", "source-py27", "--old-cv2", module.parent)
    assert finished.status == 2
    assert f"{module} is OpenCV {py27.probe('opencv()')['version']}, not 2.4" in finished.err


def test_pytest_refuses_it_for_a_python_3_target(cli, py27):
    options = ("--caffe", "conda", "--old-cv2", own_cv2(py27))
    finished = cli("--pyargs", "caffe_faults.cases", "-k", "old-cv2", *options, module="pytest")
    assert finished.status == 2
    assert "is for Python 2, and conda runs Python 3.8" in finished.err


def test_a_module_that_does_not_import_is_refused_with_the_cause(cli, py27, tmp_path):
    """Away from its folder, the wheel's module cannot find the libraries that it links."""
    (tmp_path / "cv2.so").symlink_to(own_cv2(py27))
    finished = cli(*RUN, "--caffe", "source-py27", "--old-cv2", "cv2.so")
    assert finished.status == 2
    assert "does not import in source-py27's Python 2.7" in finished.err
    assert "cannot open shared object file" in finished.err


def test_the_targets_own_later_cv2_is_not_taken_for_2_4(py27):
    found = find_old_cv2(py27)
    assert not found or found.module != own_cv2(py27)


@pytest.mark.parametrize(
    ("caffes", "cv2s", "cause", "advice"),
    [
        ("2.4.9", "3.4.1", "Caffe loads OpenCV 2.4 and cv2 a later one", False),
        ("3.4.1", "2.4.9", "Caffe loads a later OpenCV and cv2 loads 2.4", False),
        ("3.4.1", "4.3.0", "different OpenCV cores", True),
    ],
)
def test_doctor_says_which_side_loads_2_4(caffes, cv2s, cause, advice):
    first, second = (f"/nowhere/libopencv_core.so.{version}" for version in (caffes, cv2s))
    probed = Run("", values={"version": cv2s, "libraries": [first, second]})
    target = SimpleNamespace(options=TargetOptions(), libraries=[first], probe=lambda _: probed)
    (finding,) = examine(target).findings
    assert cause in finding.cause
    assert finding.advice == advice


def test_a_real_one_gives_both_of_the_reports_symptoms(cli, real_cv2):
    """It is meant for the Python 2.7 target, and the other one skips."""
    targets = ("--caffe", "conda", "--caffe", "source-py27")
    finished = cli(*RUN, *targets, "--old-cv2", real_cv2, "--strict", "--json", "report.json")
    assert finished.status == 0, finished.out
    results = [r for r in finished.json()["results"] if r["target"] == "source-py27"]
    assert {r["verdict"] for r in results if r["step"] == "fix"} == {"confirmed"}
    assert {r["variant"]: r["symptom_name"] for r in results if r["step"] == "trigger"} == {
        "old-cv2-mtype-pycaffe": "mtype-assertion",
        "old-cv2-mtype-tool": "mtype-assertion",
        "old-cv2-segfault-pycaffe": "copy-to",
        "old-cv2-segfault-tool": "copy-to",
    }


def test_a_real_one_is_found_on_the_module_path(py27, real_cv2, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(real_cv2.parent))
    assert find_old_cv2(py27).module == real_cv2


def test_doctor_flags_a_real_one(cli, real_cv2):
    finished = cli("doctor", "--caffe", "source-py27", "--old-cv2", real_cv2)
    assert finished.status == 1
    assert "Caffe loads a later OpenCV and cv2 loads 2.4" in finished.out
