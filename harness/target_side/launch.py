"""Runs one script as `python SCRIPT` would, with named stack frames if it crashes."""

import atexit
import ctypes
import gc
import os
import signal
import sys
import traceback
import types

START_FILE_VARIABLE = "CAFFE_FAULTS_START_FILE"
_NAMES_STACK_FRAMES = "_ZN3fLB26FLAGS_symbolize_stacktraceE"

glogs = []  # type: list[ctypes.CDLL]


def mapped_files():
    # type: () -> list[str]
    with open("/proc/self/maps") as maps:
        fields = [line.rstrip("\n").split(None, 5) for line in maps]
    return sorted({row[5] for row in fields if len(row) == 6 and row[5].startswith("/")})


def loaded_libraries(name):
    # type: (str | tuple[str, ...]) -> list[ctypes.CDLL]
    """The libraries in this process whose file names start so."""
    return [ctypes.CDLL(path) for path in mapped_files() if os.path.basename(path).startswith(name)]


def status_kilobytes(process, field):
    # type: (object, str) -> int
    """A memory figure from the kernel, or 0 once the process has released its memory."""
    with open("/proc/%s/status" % process, "rb") as status:
        for line in status:
            if line.startswith(field.encode() + b":"):
                return int(line.split()[1])
    return 0


def find_stack_printer():
    # type: () -> object
    """The call that makes glog print a native stack on a crash, as the caffe tool has it do."""
    import caffe

    glogs[:] = loaded_libraries("libglog")
    for glog in glogs:
        return getattr(glog, "_ZN6google27InstallFailureSignalHandlerEv", None)
    return getattr(caffe, "init_log", None)


def install_crash_reports(stack_printer):
    # type: (object) -> None
    if callable(stack_printer):
        stack_printer()
    if sys.version_info[0] >= 3:
        import faulthandler

        faulthandler.enable()  # prints the Python frames, then hands the signal on to glog


def die_quickly(crashes_too):
    # type: (bool) -> None
    for number in [signal.SIGABRT] + [signal.SIGSEGV, signal.SIGFPE] * crashes_too:
        signal.signal(number, signal.SIG_DFL)
    for glog in glogs:
        if hasattr(glog, _NAMES_STACK_FRAMES):
            ctypes.c_bool.in_dll(glog, _NAMES_STACK_FRAMES).value = False


def execute(script, ends_in_full):
    # type: (str, bool) -> int
    ours = sys.modules["__main__"]  # Python 2 empties a module that nothing refers to
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = script
    status = 0
    gc.collect(1)
    promotions = gc.get_count()[2]
    try:
        with open(script, "rb") as source:
            exec(compile(source.read(), script, "exec"), vars(main))
    except SystemExit as request:
        if isinstance(request.code, int):
            status = request.code
        elif request.code is not None:
            sys.stderr.write("%s\n" % request.code)
            status = 1
    except BaseException:
        kind, error, frames = sys.exc_info()
        traceback.print_exception(kind, error, frames.tb_next if frames else None)
        del error, frames
        status = 1
    if ends_in_full:  # a fork leaves with os._exit, which skips this
        threading = getattr(sys.modules.get("threading"), "__dict__", {})
        threading.get("_shutdown", int)()
        threading["_shutdown"] = int  # old Pythons complain if their own exit repeats it
        atexit._run_exitfuncs()
    # Some faults show only when nets and solvers are destroyed.
    getattr(sys, "exc_clear", int)()
    vars(main).clear()
    if ends_in_full:  # the oldest objects are slow to go through, and seldom the script's
        gc.collect(1 if gc.get_count()[2] == promotions else 2)
    for stream in (sys.stdout, sys.stderr):
        if not getattr(stream, "closed", True):
            stream.flush()
    sys.modules["__main__"] = ours
    return status


def run_script(script, stack_printer, ends_in_full):
    # type: (str, object, bool) -> int
    install_crash_reports(stack_printer)
    if os.environ.get("CAFFE_FAULTS_BARE_STACK"):
        die_quickly(os.environ["CAFFE_FAULTS_BARE_STACK"] == "crash")
    sys.argv = [script]
    sys.path.insert(0, os.path.dirname(os.path.abspath(script)))
    start_file = os.environ.get(START_FILE_VARIABLE)
    if start_file:
        with open(start_file, "w") as note:
            note.write("%d\n" % status_kilobytes("self", "VmRSS"))
    return execute(script, ends_in_full)


if __name__ == "__main__":
    del sys.path[0]  # a job's own modules may share names with ours
    sys.exit(run_script(sys.argv[1], find_stack_printer(), True))
