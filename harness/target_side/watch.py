"""Watches one run: collects its log, enforces its limits and ends whatever it leaves behind."""

import collections
import errno
import os
import select
import signal
import time

MYPY = False
if MYPY:
    from typing import Any

    from .frames import FrameNamer
    from .launch import status_kilobytes
else:
    from launch import status_kilobytes

LOG_END_BYTES = 32 << 20  # kept at each end
POLL_SECONDS = 0.005
DEADLOCK_SECONDS = 1.0  # between two looks at its threads
FUTEX = {"x86_64": "202", "aarch64": "98"}.get(os.uname()[4])  # the system call's number

now = getattr(time, "monotonic", time.time)


class ControllerGone(Exception):
    pass


class CappedLog(object):
    """Keeps the start of a log, which has the shapes, and the end, which has the error."""

    def __init__(self):
        # type: () -> None
        self.head = bytearray()
        self.tail = collections.deque()  # type: collections.deque[bytes]
        self.after_head = self.dropped = 0  # bytes

    def add(self, chunk):
        # type: (bytes) -> None
        if len(self.head) < LOG_END_BYTES:
            self.head += chunk
            return
        self.tail.append(chunk)
        self.after_head += len(chunk)
        while self.after_head - self.dropped > LOG_END_BYTES:
            self.dropped += len(self.tail.popleft())

    def save(self, path):
        # type: (str) -> None
        gap = "\n[%d bytes of the log left out]\n" % self.dropped if self.dropped else ""
        with open(path, "wb") as log:
            log.writelines([bytes(self.head), gap.encode()] + list(self.tail))


def readable(descriptors, seconds):
    # type: (list[int], float) -> list[int]
    try:
        return select.select(descriptors, [], [], seconds)[0]
    except select.error as error:  # Python 2 does not retry after a signal
        if error.args[0] != errno.EINTR:
            raise
        return []


def kill_quietly(pid):
    # type: (int) -> None
    try:
        os.kill(pid, signal.SIGKILL)
    except OSError:
        pass


def children(parent):
    # type: (int) -> list[int]
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open("/proc/%s/stat" % name, "rb") as stat:
                if int(stat.read().rsplit(b")", 1)[1].split()[1]) == parent:
                    found.append(int(name))
        except (EnvironmentError, IndexError):
            pass
    return found


def end_descendants(group):
    # type: (int) -> None
    """Orphans become our children, so this also finds those that left the process group."""
    kill_quietly(-group)
    while True:
        try:
            reaped, _ = os.waitpid(-1, os.WNOHANG)
        except OSError:
            return
        if not reaped:
            for child in children(os.getpid()):
                kill_quietly(child)
            time.sleep(0.001)


def waiting_threads(pid):
    # type: (int) -> list[str] | None
    """How often each thread has run, if all wait for a lock with no time limit, and no child could
    release it. The same answer twice is a deadlock, however slow or busy the machine is.
    """
    counts = []
    try:
        for thread in sorted(os.listdir("/proc/%d/task" % pid)):
            folder = "/proc/%d/task/%s/" % (pid, thread)
            with open(folder + "syscall") as call, open(folder + "status", "rb") as status:
                if call.read().split()[:5:4] != [FUTEX, "0x0"]:
                    return None
                counts += [str(line) for line in status if b"ctxt_switches" in line]
    except EnvironmentError:
        return None
    return None if children(pid) or len(children(os.getpid())) > 1 else counts


def starting_kilobytes(request):
    # type: (dict[str, Any]) -> int | None
    if request["start_kilobytes"] is not None:
        return int(request["start_kilobytes"])
    try:
        with open(request["start_file"]) as note:
            text = note.read()
    except EnvironmentError:
        return None
    return int(text) if text.endswith("\n") else None


def over_budget(request, peak_kilobytes):
    # type: (dict[str, Any], int) -> bool
    start = starting_kilobytes(request)
    return start is not None and peak_kilobytes - start > request["budget_kilobytes"]


def watch(pid, request, output, controller, child_ended, namer):
    # type: (int, dict[str, Any], int, int, int, FrameNamer) -> dict[str, Any]
    """Waits for the run. `controller` and `child_ended` are pipes that wake us."""
    log = CappedLog()
    stack = []  # type: list[bytes]
    keep = log.add  # type: Any
    deadline = now() + request["timeout"]
    budgeted = request["budget_kilobytes"] is not None
    sources = [output, controller, child_ended]
    timed_out, peak = False, 0
    deadlocked, waiting, next_look = False, None, now() + DEADLOCK_SECONDS
    try:
        while True:
            ready = readable(sources, POLL_SECONDS if budgeted else 0.1)
            if controller in ready:  # it sends nothing during a run, so this is the end of file
                raise ControllerGone()
            if child_ended in ready:
                os.read(child_ended, 512)
            if output in ready:
                chunk = os.read(output, 1 << 16)
                keep(chunk)
                if not chunk:
                    sources.remove(output)
                elif namer.takes_over(pid, chunk):
                    keep = stack.append
                elif len(chunk) < 4096:
                    readable([child_ended], 0.001)  # glog writes line by line: let them gather
            ended, status, usage = os.wait4(pid, os.WNOHANG)
            if ended:
                break
            if now() > next_look and not deadlocked:
                before, waiting = waiting, waiting_threads(pid)
                deadlocked = bool(waiting) and waiting == before
                next_look = now() + DEADLOCK_SECONDS
            timed_out = deadlocked or now() > deadline
            if budgeted:
                peak = max(peak, status_kilobytes(pid, "VmHWM"))
            if timed_out or (budgeted and over_budget(request, peak)):
                kill_quietly(pid)
    except BaseException:
        kill_quietly(pid)
        raise
    finally:
        end_descendants(pid)
    while readable([output], 0):
        chunk = os.read(output, 1 << 16)
        if not chunk:
            break
        keep(chunk)
    log.add(namer.named(b"".join(stack)))
    log.save(request["log"])
    signalled = os.WIFSIGNALED(status)
    # ru_maxrss is VmHWM's last value, so a peak between two polls still counts. It comes from
    # rounded counters, though, and can fall short of the value that the run was killed for.
    peak = max(peak, usage.ru_maxrss)
    return {
        "status": None if signalled else os.WEXITSTATUS(status),
        "signal": os.WTERMSIG(status) if signalled else None,
        "timed_out": timed_out and signalled,
        "deadlocked": deadlocked and signalled,
        "shortened": bool(log.dropped),
        "peak_kilobytes": peak,
        "start_kilobytes": starting_kilobytes(request) if budgeted else None,
        "over_budget": budgeted and over_budget(request, peak),
    }
