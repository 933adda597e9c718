"""A crash that a command saw is never a success, and our own failure is never a verdict."""

import subprocess
import sys

import pytest

ONE_FAULT = ("-k", "solver-has-no-update")
# Each breaks the real pycaffe in one place, as its sitecustomize.
BROKEN = {
    "gpu()": "import caffe, ctypes; caffe.set_mode_gpu = lambda: ctypes.string_at(1)",
    "import caffe": "import caffe, atexit, os; atexit.register(os.abort)",
}
LARGE = """
from caffe_faults.nets.layers import inputs

check = Check(id="too-large", title="")

@check.case(dict(inside=False), variant="input")
@check.case(dict(inside=True), variant="output")
def large(job, inside):
    if not inside:
        job.lmdb_records("db", [bytes(2 << 20)])
    job.expect(job.python("np.save('large', np.zeros(1 << 20))").ok, "it failed")
"""


@pytest.fixture
def broken(cli, conda, tmp_path):
    def run(call, *arguments, **how):
        (tmp_path / "sitecustomize.py").write_text(BROKEN[call])
        return cli(*arguments, "--caffe", conda.python, env={"PYTHONPATH": str(tmp_path)}, **how)

    return run


@pytest.mark.parametrize("call", BROKEN)
def test_doctor_reports_a_crash_of_its_own_probe(broken, call):
    finished = broken(call, "doctor", "--json", "report.json")
    causes = [finding["cause"] for finding in finished.json()["findings"]]
    assert finished.status == 1 and any(f"`{call}`" in cause for cause in causes)


def test_a_gpu_that_crashes_is_not_a_gpu_that_is_missing(broken, tmp_path):
    finished = broken("gpu()", "run", *ONE_FAULT, "-n1")
    assert finished.status == 1 and "crashed when asked for gpu(): SIGSEGV" in finished.out
    assert broken("gpu()", "run", *ONE_FAULT, "--device=cpu").status == 0
    (tmp_path / "test_mine.py").write_text("def test_it(caffe_job): pass")
    assert broken("gpu()", module="pytest").status == 1


def test_no_room_is_no_verdict(conda, own_case, tmp_path):
    run = [sys.executable, "-m", "caffe_faults", "run", "--caffe=conda", "-k", "too-large"]
    command = ["prlimit", "--fsize=1000000", *run, "--cases", own_case(LARGE)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and "Cannot write in the temporary folder" in done.stderr
    assert "failed:" not in done.stdout and "passed" not in done.stdout.lower()
