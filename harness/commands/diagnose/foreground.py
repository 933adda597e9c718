"""Runs a user's own command as a shell would, and keeps a record of it.

It stays in our process group, so that it can read the terminal and job control works.
"""

import contextlib
import ctypes
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import psutil

from ...errors import CannotRun
from ...targets.running.run import Run
from ...targets.running.runner import signal_name
from ...targets.running.supervisor import TARGET_SIDE
from .passing import Passage

GRACE_SECONDS = 10.0  # from a request to stop until the kill
_STOPS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
_FROM_TERMINAL = 0x80  # SI_KERNEL
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_SAMPLE_SECONDS = 0.1


class Followed(NamedTuple):
    run: Run
    stopped_by: int | None  # the signal with which the user ended it


def follow(argv: Sequence[str]) -> Followed:
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1)  # so that orphans can still be found, counted and ended
    # One that is ignored, as under nohup, stays so.
    awaited = {signal.SIGCHLD, *(s for s in _STOPS if signal.getsignal(s) != signal.SIG_IGN)}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)

    def prepare() -> None:
        prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    try:
        with _python_settings() as settings, Passage() as passage, ThreadPoolExecutor(1) as pool:
            out, err = passage.inlets
            try:
                process = subprocess.Popen(
                    argv,
                    stdout=out,
                    stderr=err,
                    env=os.environ | settings,
                    close_fds=False,
                    preexec_fn=prepare,
                )
            except OSError as error:
                raise CannotRun(_why_not_started(argv[0], error)) from None
            family, log = _Family(process), pool.submit(passage.carry)
            family.wait(awaited, log)
            passage.finish()
            return family.record(log.result())
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextlib.contextmanager
def _python_settings() -> Iterator[dict[str, str]]:
    """They reach every interpreter that it starts, also through a shell script."""
    with tempfile.TemporaryDirectory(prefix="caffe-faults-") as folder:
        shutil.copyfile(TARGET_SIDE / "start_up.py", Path(folder, "sitecustomize.py"))
        shutil.copyfile(TARGET_SIDE / "launch.py", Path(folder, "caffe_faults_launch.py"))
        path = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
        yield {"PYTHONPATH": path, "PYTHONUNBUFFERED": "1"}  # a crash loses what is buffered


def _why_not_started(program: str, error: OSError) -> str:
    exists = os.path.isfile(program)
    if exists and os.sep not in program and not shutil.which(program):
        step = f"It is not on PATH: write ./{program}, or name its interpreter first."
    elif isinstance(error, PermissionError):
        step = "It is not executable: name its interpreter first, or use chmod +x."
    elif exists:
        step = "Its first line must name an interpreter that exists, after #! and with no CR."
    else:
        step = "Give the program and each argument as a word of its own: no shell reads them."
    return f"Cannot run {program!r}: {error.strerror}. {step}"


class _Family:
    """The command and all that it starts."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process, self._began = process, time.monotonic()
        self._peak, self._next_sample = 0, 0.0
        self._stopped_by: int | None = None
        self._kill_at: float | None = None

    def wait(self, awaited: set[signal.Signals], output: Future[str]) -> None:
        """What a command that ended well leaves running is awaited only while it can print."""
        told_to_end = False
        while self._reap():
            status = self._process.returncode
            if status == 0 and output.done() and not self._stopped_by:
                return
            if status is not None and (status or self._stopped_by) and not told_to_end:
                told_to_end = True
                self._start_countdown()
                if not self._stopped_by:
                    self._send(signal.SIGTERM)
            if self._kill_at and time.monotonic() > self._kill_at:
                self._send(signal.SIGKILL)
            self._sample_memory()
            received = signal.sigtimedwait(awaited, _SAMPLE_SECONDS)
            if received and received.si_signo != signal.SIGCHLD:
                self._pass_on(received)
        # Ctrl-C may end the command before we have looked at our own copy.
        while late := signal.sigtimedwait(awaited & _STOPS, 0):
            self._stopped_by = late.si_signo

    def record(self, log: str) -> Followed:
        code = self._process.returncode
        status, name = (code, None) if code >= 0 else (None, signal_name(-code))
        seconds = time.monotonic() - self._began
        run = Run(log, status, name, peak_memory=self._peak, seconds=seconds)
        return Followed(run, self._stopped_by)

    def _pass_on(self, received: signal.struct_siginfo) -> None:
        # Caffe answers a first Ctrl-C with a snapshot, which may take any time.
        if self._stopped_by or received.si_signo != signal.SIGINT:
            self._start_countdown()
        self._stopped_by = received.si_signo
        self._send(received.si_signo, spare_our_group=received.si_code == _FROM_TERMINAL)

    def _start_countdown(self) -> None:
        self._kill_at = self._kill_at or time.monotonic() + GRACE_SECONDS

    def _send(self, number: int, spare_our_group: bool = False) -> None:
        for member in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error, ProcessLookupError):
                if not (spare_our_group and os.getpgid(member.pid) == os.getpgrp()):
                    member.send_signal(number)

    def _reap(self) -> bool:
        """Whether any is left."""
        with contextlib.suppress(ChildProcessError):
            while (ended := os.wait4(-1, os.WNOHANG))[0]:
                pid, status, usage = ended
                self._peak = max(self._peak, usage.ru_maxrss << 10)
                if pid == self._process.pid:
                    self._process.returncode = os.waitstatus_to_exitcode(status)
            return True
        return False

    def _sample_memory(self) -> None:
        """The kernel keeps each process's own peak, but not their sum. Shared pages count once."""
        began = time.monotonic()
        if began < self._next_sample:
            return
        members, total = psutil.Process().children(recursive=True), 0
        for member in members if len(members) > 1 else []:
            with contextlib.suppress(psutil.Error):
                total += member.memory_full_info().pss
        self._peak = max(self._peak, total)
        self._next_sample = began + 20 * (time.monotonic() - began)  # a twentieth of one core
