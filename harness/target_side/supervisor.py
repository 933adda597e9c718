"""Starts a process for each request on standard input, and answers with how it ended.

With `--warm` it first imports Caffe, so that a script costs a fork and no import. It never
runs Caffe itself: CUDA does not survive a fork. It ends when the controller does.
"""

import atexit
import ctypes
import fcntl
import gc
import json
import os
import resource
import signal
import sys
import traceback

MYPY = False
if MYPY:
    from typing import Any

    from . import frames, launch, watch
else:
    import frames
    import launch
    import watch

MARKER = "caffe-faults:"  # wrappers and site hooks may print too
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP)

prctl = ctypes.CDLL(None).prctl


def native(value):
    # type: (Any) -> Any
    """Paths and arguments travel as Latin-1, which keeps their bytes in any locale."""
    if isinstance(value, dict):
        return {native(key): native(item) for key, item in value.items()}
    if isinstance(value, list):
        return [native(item) for item in value]
    if isinstance(value, type(b"".decode())):
        return getattr(os, "fsdecode", bytes)(value.encode("latin-1"))
    return value


def send(replies, message):
    # type: (int, dict[str, Any]) -> None
    os.write(replies, ("\n" + MARKER + json.dumps(message) + "\n").encode())


def cuda_is_initialised():
    # type: () -> bool
    links = ["/proc/self/fd/" + name for name in os.listdir("/proc/self/fd")]
    devices = ("/dev/nvidia", "/dev/nvhost", "/dev/nvgpu", "/dev/dxg")
    return any(os.path.realpath(link).startswith(devices) for link in links)


def compile_our_modules():
    # type: () -> None
    """Scripts import copies of them, and compiling those anew would take longer than a tiny net."""
    import _imp
    from importlib.machinery import SourceFileLoader

    compiled, anew = {}, SourceFileLoader.source_to_code  # type: dict[bytes, Any], Any
    for folder, _, names in os.walk(os.path.dirname(launch.__file__)):
        for name in (name for name in names if name.endswith(".py")):
            with open(os.path.join(folder, name), "rb") as file:
                source = file.read()
            compiled[source] = compile(source, name, "exec")

    def source_to_code(loader, source, path, *more, **options):
        # type: (Any, Any, Any, *Any, **Any) -> Any
        if not (isinstance(source, bytes) and source in compiled):
            return anew(loader, source, path, *more, **options)
        _imp._fix_co_filename(compiled[source], str(path))  # type: ignore[attr-defined]
        return compiled.pop(source)

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[assignment,method-assign]


def become_run(request, output, ours, stack_printer):
    # type: (dict[str, Any], int, list[int], object) -> int
    os.setsid()
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGCHLD,) + ENDING_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    os.dup2(output, 1)
    os.dup2(output, 2)
    for descriptor in ours:
        os.close(descriptor)
    os.chdir(request["folder"])
    if request["argv"]:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execve(request["argv"][0], request["argv"], request["env"])
    os.environ.update(request["env"])
    for name in ("random", "numpy.random"):  # or every fork would draw the same numbers
        if name in sys.modules:
            sys.modules[name].seed()
    sys.path[:0] = request["python_path"]
    return launch.run_script(request["script"], stack_printer, request["ends_in_full"])


def serve(requests, replies, stack_printer):
    # type: (int, int, object) -> None
    namer = frames.FrameNamer()
    child_ended, wake = os.pipe()
    fcntl.fcntl(wake, fcntl.F_SETFL, os.O_NONBLOCK)
    signal.set_wakeup_fd(wake)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.siginterrupt(signal.SIGCHLD, False)
    for number in ENDING_SIGNALS:
        signal.signal(number, lambda *_: sys.exit(1))
    for line in iter(os.fdopen(requests, "rb").readline, b""):
        request = native(json.loads(line.decode()))
        output, output_end = os.pipe()
        pid = os.fork()
        if pid == 0:
            status = 127
            try:
                ours = [requests, replies, child_ended, wake, output, output_end]
                status = become_run(request, output_end, ours, stack_printer)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(status)
        os.close(output_end)
        send(replies, watch.watch(pid, request, output, requests, child_ended, namer))
        os.close(output)


def main():
    # type: () -> None
    requests, replies = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    # A job's own modules may share names with ours.
    del sys.path[0], sys.modules["frames"], sys.modules["launch"], sys.modules["watch"]

    prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # a hung import would never see the pipe close
    send(replies, {"started": True})
    gc.disable()  # an import makes many objects and little garbage
    stack_printer = launch.find_stack_printer() if "--warm" in sys.argv else None
    if "--warm" in sys.argv and sys.version_info[0] >= 3:
        compile_our_modules()
    prctl(PR_SET_PDEATHSIG, 0)
    # What the import made is shared by every fork, so none of them may clear it up.
    if sys.version_info[0] >= 3:
        atexit._clear()
    else:
        del atexit._exithandlers[:]
    getattr(gc, "freeze", gc.collect)()  # a collection in a fork would copy every page
    gc.enable()
    sys.stdout.flush()
    send(replies, {"can_fork": not cuda_is_initialised(), "has_cv2": "cv2" in sys.modules})
    try:
        serve(requests, replies, stack_printer)
    except watch.ControllerGone:
        pass
    os._exit(0)  # unloading Caffe is slow and can crash


if __name__ == "__main__":
    main()
