"""Under `diagnose -- COMMAND`, the command meets what it would meet alone."""

import json
import os
import pty
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest

WATCHED = [sys.executable, "-m", "caffe_faults", "diagnose", "--json", "report.json", "--"]
FATAL = "F0301 10:00:00.000009 77 a.cpp:1] Check failed: sane"
# Says which signals it gets, until its input ends.
COUNTING = """
import os, signal, sys
for number in (1, 2, 3, 10, 12, 15):
    signal.signal(number, lambda number, _: os.write(1, b"got %d\\n" % number))
print("ready", flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)


def shell(line, watched=True):
    """With `$W` before the command."""
    line = line.replace("$W", shlex.join(WATCHED) if watched else "")
    env = os.environ | {"PYTHON": sys.executable}
    return subprocess.run(["bash", "-c", line], env=env, capture_output=True, text=True, timeout=99)


def started(*command, **how):
    def as_in_the_foreground():
        for number in (signal.SIGINT, signal.SIGQUIT):
            signal.signal(number, signal.SIG_DFL)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    return subprocess.Popen(command, preexec_fn=as_in_the_foreground, **pipes | how)


def report():
    with open("report.json") as file:
        return json.load(file)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


ALTERNATING = "sh -c 'for i in $(seq 500); do echo out $i; echo err $i >&2; done'"
LINES = {
    "one-file": f"$W {ALTERNATING} > seen 2>&1",
    "appended-twice": f"echo earlier > seen; $W {ALTERNATING} >> seen 2>> seen",
    "tee": f"$W {ALTERNATING} 2>&1 | tee seen",
    "two-files": f"$W {ALTERNATING} > other 2> seen",
    "third-descriptor": "$W sh -c 'for i in $(seq 500); do echo; echo $i >&3; done' > seen 3>&1",
    "buffering": """$W $PYTHON -c 'import os; print(1); os.write(2, b"2\\n")' > seen 2>&1""",
    "closed": "$W sh -c 'ls /proc/$$/fd > seen; :' <&- >&- 2>&- 7< /dev/null",
    "lock-released": "(flock 9; exec $W sh -c 'exec 9>&-; flock -w 9 lock echo a >seen') 9>lock",
    "closed-error": "$W sh -c 'echo a; echo b >&2; echo $?' > seen 2>&-",
    "signals": "trap '' HUP INT CHLD; $W grep -E 'Sig(Ign|Blk)' /proc/self/status > seen",
    "environment": "unset ${!LC_*} LANG; $W env | grep -vE '^(_|PYTHONPATH)=' > seen",
    "reader-leaves": "$W sh -c 'yes; echo $? > seen' | head -1",
    "full-disk": "$W sh -c 'for i in 1 2 3; do echo $i; sleep .1; done; echo on >seen' &>/dev/full",
}


@pytest.mark.parametrize("name", LINES)
def test_it_sees_and_prints_what_it_would_alone(name, tmp_path):
    def outcome(watched):
        status, seen = shell(LINES[name], watched).returncode, (tmp_path / "seen").read_text()
        (tmp_path / "seen").unlink()
        return status, seen.partition("\nThe command ended")[0]

    assert outcome(watched=True) == outcome(watched=False)


def test_a_crash_that_could_not_be_logged_is_still_reported():
    ran = shell(f"$W sh -c 'echo; sleep 0.1; echo \"{FATAL}\"' > /dev/full")
    assert (ran.returncode, len(report()["findings"])) == (1, 1)
    assert "No space left" in ran.stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once_and_ends_nothing(send):
    with started(*WATCHED, sys.executable, "-c", COUNTING) as ours:
        ours.stdout.readline()
        for number in (1, 2, 3, 10, 12, 15, 1):
            send(ours.pid, number)
            assert ours.stdout.readline() == b"got %d\n" % number
            time.sleep(0.5)
        assert b"got" not in ours.communicate()[0]
    assert ours.returncode == 0


def test_under_nohup_a_command_may_still_handle_sighup():
    with started("nohup", *WATCHED, sys.executable, "-c", COUNTING) as ours:
        ours.stdout.readline()
        ours.send_signal(signal.SIGHUP)
        assert ours.stdout.readline() == b"got 1\n"


def test_a_terminal_stays_one_and_its_ctrl_c_arrives_once():
    terminal, inside = pty.openpty()
    script = f"import os; assert os.isatty(1) and os.ttyname(1) == os.ttyname(2)\n{COUNTING}"
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), inside) | {"start_new_session": False}
    with started("setsid", "--ctty", *WATCHED, sys.executable, "-c", script, **streams) as ours:
        os.close(inside)  # so that reading fails, and does not wait, once the command has gone
        seen = b""
        for awaited, key in ((b"ready\r\n", b"\x03"), (b"got 2", b"\x04"), (b"Nothing", b"")):
            while awaited not in seen:
                seen += os.read(terminal, 1000)
            time.sleep(0.5)
            os.write(terminal, key) if key else None
    os.close(terminal)
    assert (ours.returncode, seen.count(b"got")) == (0, 1)


def test_it_goes_on_after_ctrl_z():
    with started(*WATCHED, sys.executable, "-c", COUNTING) as ours:
        ours.stdout.readline()
        for number in (signal.SIGSTOP, signal.SIGCONT):
            os.killpg(ours.pid, number)
            time.sleep(0.5)
        assert b"got" not in ours.communicate()[0]
    assert ours.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(("printed", "findings"), [("ready", 0), (FATAL, 1)])
def test_a_stop_is_no_finding_and_hides_none(number, printed, findings):
    script = f"import sys; print({printed!r}, flush=True); sys.stdin.read()"
    with started(*WATCHED, sys.executable, "-c", script) as ours:
        ours.stdout.readline()
        ours.send_signal(number)
        assert b"asked to stop" in ours.stdout.read()
    assert (ours.returncode, len(report()["findings"])) == (128 + number, findings)


def test_a_crash_after_a_signal_that_was_handled_is_a_finding():
    script = f"{COUNTING}import os; os.kill(os.getpid(), 9)"
    with started(*WATCHED, sys.executable, "-c", script) as ours:
        ours.stdout.readline()
        ours.send_signal(signal.SIGHUP)
        ours.stdout.readline()
        ours.communicate()
    assert (ours.returncode, report()["command"]["signal"]) == (1, "SIGKILL")


def test_killing_us_kills_the_command():
    with started(*WATCHED, "sh", "-c", "echo $$; exec sleep 600") as ours:
        command = psutil.Process(int(ours.stdout.readline()))
        ours.kill()
    wait_until(lambda: not command.is_running() or command.status() == psutil.STATUS_ZOMBIE)


def test_what_a_failed_command_left_running_goes_on_printing(tmp_path):
    child = "until [ -e go ]; do sleep 0.1; done; echo late; echo later"
    assert (
        shell(f"$W sh -c '({child}) & exit 3' > log 2>&1; s=$?; touch go; exit $s").returncode == 1
    )
    wait_until(lambda: (tmp_path / "log").read_text().endswith("late\nlater\n"))


def test_a_crash_in_the_background_of_a_command_that_ended_well_is_found():
    assert shell(f"$W sh -c '(sleep 2; echo \"{FATAL}\") &'").returncode == 1


def test_a_failure_of_ours_leaves_the_command_running(tmp_path):
    broken = (
        "from caffe_faults.commands.diagnose import passing; passing.condense = lambda _: 1 / 0"
    )
    ours = [sys.executable, "-c", f"{broken}; import caffe_faults.__main__", "diagnose", "--"]
    ran = subprocess.run([*ours, "seq", "100000"], capture_output=True)
    assert (ran.returncode, ran.stdout.split()[-1]) == (2, b"100000")


@pytest.mark.parametrize(
    "line",
    [
        "echo mine > report.json; echo 'cat report.json' > job; $W sh job",
        "echo 'echo mine > report.json' > job; $W sh job",
        "set -o pipefail; $W sh -c 'echo mine; until [ -s r*n ]; do :; done' | tee report.json",
    ],
    ids=["read", "made", "logged"],
)
def test_the_report_replaces_no_file_that_only_the_command_knows(line, tmp_path):
    ran = shell(line)
    assert (ran.returncode, (tmp_path / "report.json").read_text()[:5]) == (2, "mine\n")
    assert "would overwrite" in ran.stderr


def test_the_report_may_go_to_a_descriptor(tmp_path):
    shell(f"echo earlier > log; {shlex.join(WATCHED[:5])} /dev/fd/5 -- true 5>> log")
    assert (tmp_path / "log").read_text().startswith('earlier\n{\n "format"')


def test_an_earlier_report_is_replaced_unless_the_command_names_it():
    assert shell("$W true && $W false").returncode == 1
    assert "would overwrite" in shell("$W sh -c 'true -files=a,report.json'").stderr
    assert report()["command"]["argv"] == ["false"]
