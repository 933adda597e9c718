"""Whatever a run does, it ends as a result, with nothing left behind."""

import psutil
import pytest

from caffe_faults import Job
from caffe_faults.errors import CannotRun
from caffe_faults.targets.request import TargetOptions, TargetRequest
from caffe_faults.targets.target import open_target


@pytest.fixture(scope="module")
def cold():
    with open_target(TargetRequest("conda", "conda"), TargetOptions(cold=True)) as target:
        yield target


@pytest.fixture
def job(conda, tmp_path):
    folder = tmp_path / "réglé à l'œil"
    folder.mkdir()
    return Job(folder, conda, "cpu")


@pytest.fixture(params=["conda", "cold"])
def any_job(request, job):
    return Job(job.folder, request.getfixturevalue(request.param), "cpu")


def test_fatal_check(any_job):
    """An abort gives its signal, its line, its layer and a stack with names."""
    any_job.net('layer { name: "odd" type: "ReLU" top: "odd" }')
    run = any_job.python("caffe.Net('net.prototxt', caffe.TEST)", may_fail=True)
    assert (run.signal, run.status, run.layer) == ("SIGABRT", None, "odd")
    assert "ReLU Layer takes 1 bottom blob(s)" in run.fatal_line
    assert "caffe::Net<>::Init()" in run.stack
    assert run.forked is not any_job.target.options.cold


def test_a_forks_frames_have_the_names_that_glog_gives(job, cold):
    job.net('layer { name: "odd" type: "ReLU" top: "odd" }')
    jobs = [job] * 5 + [Job(job.folder, cold, "cpu")]
    runs = [each.python("caffe.Net('net.prototxt', caffe.TEST)", may_fail=True) for each in jobs]
    (stack,) = {tuple(run.stack[:14]) for run in runs}
    assert "caffe::Net<>::Init()" in stack


def test_a_library_that_the_script_loads_is_named_in_the_stack(job):
    script = "import ctypes\nctypes.CDLL('libresolv.so.2').ns_put32(1, None)"
    assert "ns_put32" in job.python(script, may_fail=True).stack


def test_a_run_that_prints_another_runs_stack_is_left_alone(job):
    run = job.python("""
        import time
        print("*** SIGABRT (@0x1) received by PID 1 (TID 0x1) from PID 1; stack trace: ***")
        time.sleep(0.05)
        report(alive=True)
    """)
    assert run["alive"]


@pytest.mark.parametrize("ageing", ["", "gc.collect(1)", "gc.collect()"])
def test_what_a_script_leaves_in_a_cycle_is_destroyed(job, ageing):
    run = job.python(f"""
        import gc, os
        class Cycle(object):
            def __del__(self, write=os.write):
                write(1, b"destroyed")
        cycle = Cycle()
        cycle.itself = cycle
        {ageing}
    """)
    assert "destroyed" in run.log


def test_segfault_has_both_stacks(job):
    run = job.python("import ctypes\nctypes.string_at(1)", may_fail=True)
    assert (run.signal, run.errors) == ("SIGSEGV", [])
    assert "ffi_call" in run.stack
    assert 'File "run.py", line 9' in run.log


def test_exception(any_job):
    run = any_job.python("report(before=np.arange(2))\n{}['key']", may_fail=True)
    assert (run.status, run.fatal_line, run["before"]) == (1, "KeyError: 'key'", [0, 1])
    assert run.traceback.count('File "') == 1


def test_a_caught_exception_is_no_error(job):
    run = job.python("import traceback\ntry: 1 / 0\nexcept Exception: traceback.print_exc()")
    assert run.errors == []


def test_hang_that_ignores_signals(job):
    script = "import signal\nsignal.signal(signal.SIGTERM, signal.SIG_IGN)\nwhile True: pass"
    assert job.python(script, timeout=0.3, may_fail=True).timed_out
    assert job.python("report(alive=1)")["alive"] == 1


def test_a_flood_keeps_its_start_and_end_and_gives_no_partial_losses(job):
    run = job.python("print('first')\nfor _ in range(900): print('x' * 100000)\nprint('last')")
    assert run.log.startswith("first\n") and run.log.endswith("last\n")
    assert "bytes of the log left out" in run.log and len(run.log) < 65 << 20
    for read in (lambda: run.losses, lambda: run.test_outputs("loss")):
        with pytest.raises(CannotRun, match="middle of its log"):
            read()


def test_bytes_that_are_not_text(job):
    assert job.python("import os\nos.write(2, b'a\\xffb')").log == "a\ufffdb"


def test_no_core_files(job):
    run = job.python("import resource\nreport(limit=resource.getrlimit(resource.RLIMIT_CORE))")
    assert run["limit"] == [0, 0]


def test_daemon_is_ended(job):
    run = job.python("""
        import subprocess
        report(pid=subprocess.Popen(["sleep", "600"], start_new_session=True).pid)
    """)
    assert not psutil.pid_exists(run["pid"])


def test_runs_share_no_state(job):
    job.python("caffe.marked = True")
    assert job.python("report(marked=hasattr(caffe, 'marked'))")["marked"] is False


@pytest.mark.parametrize(
    "ending",
    [
        "last = Last()",
        "last = Last(); last.cycle = last",
        "atexit.register(lambda: os.abort())",
        "threading.Timer(0.05, os.abort).start()",
    ],
)
def test_a_crash_as_the_interpreter_ends_is_seen(job, ending):
    script = f"""
        import atexit, os, threading
        class Last(object):
            def __del__(self, abort=os.abort): abort()
        {ending}
    """
    assert job.python(script, may_fail=True).signal == "SIGABRT"


@pytest.mark.parametrize("fresh", [False, True])
def test_python_2_ends_once_and_in_full(managed, tmp_path, fresh):
    script = "import atexit, threading\natexit.register(lambda: report(last=1))\n"
    script += "threading.Timer(0.05, lambda: report(late=1)).start()"
    run = Job(tmp_path, managed("source-py27"), "cpu").python(script, fresh=fresh)
    assert (run.values, run.log) == ({"last": 1, "late": 1}, "")


def test_loader_settings_get_a_new_process(job):
    assert not job.python("pass", env={"GLOG_v": "0"}).forked
    assert job.python("import os\nreport(v=os.environ['É'])", env={"É": "ü ü"})["v"] == "ü ü"


def test_a_run_that_kills_its_supervisor(job):
    script = "import os, time\nos.kill(os.getppid(), 9)\ntime.sleep(600)"
    with pytest.raises(CannotRun, match="watched Caffe was lost: SIGKILL"):
        job.python(script, may_fail=True)
    assert job.python("report(alive=1)")["alive"] == 1


@pytest.mark.parametrize(("megabytes", "killed"), [(4, False), (24, True)])
def test_budget_goes_by_the_peak(any_job, megabytes, killed):
    """The memory is freed and the process gone at once, so only the kernel's record has it."""
    script = f"import os\nnp.ones({megabytes} << 20, 'uint8')\nos._exit(0)"
    run = any_job.python(script, memory_budget=16 << 20, may_fail=True)
    assert (run.over_budget, run.signal) == (killed, "SIGKILL" if killed else None)
    assert run.peak_memory > run.memory_growth > 0


def test_budget_stops_a_run_that_goes_on(job):
    script = "import time\nheld = np.ones(64 << 20, 'uint8')\ntime.sleep(600)"
    run = job.python(script, memory_budget=16 << 20, may_fail=True)
    assert run.over_budget and not run.timed_out


def test_a_kill_just_over_the_budget_is_the_budgets(job):
    """The kernel's count at exit is a rounded one, and can be below what it showed before."""
    script = """
        import time
        held = []
        while True:
            held.append(np.ones(8 << 10, 'uint8'))
            time.sleep(0.0005)
    """
    for budget in range(2 << 20, 3 << 20, 1 << 17):
        run = job.python(script, memory_budget=budget, may_fail=True)
        assert run.over_budget and run.memory_growth > budget


def test_a_deadlock_is_ended_early_and_a_wait_that_can_end_is_not(job):
    script = "import threading\nlock = threading.Lock()\nlock.acquire()\nlock.acquire(timeout=%s)"
    stuck = job.python(script % -1, timeout=600, may_fail=True)
    assert stuck.deadlocked and stuck.timed_out and "deadlock" in stuck.ending
    assert job.python(script % 2.5).ok
