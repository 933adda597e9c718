"""Makes SIGTERM and SIGHUP end a command as Ctrl-C does, so that it tidies up."""

import os
import signal
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

_TIDYING_SECONDS = 5.0  # `timeout` and CI runners send one signal twice


class Termination:
    def __init__(self) -> None:
        self.signal: int = signal.SIGINT  # the one behind a KeyboardInterrupt
        self._deaf_until = 0.0

    @contextmanager
    def as_interrupt(self) -> Iterator[None]:
        """A signal that is ignored, as under `nohup`, or that has a handler, is left alone."""
        may_handle = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGTERM, signal.SIGHUP) if may_handle else ()
        taken = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
        for number in taken:
            signal.signal(number, self._interrupt)
        try:
            yield
        finally:
            for number in taken:
                signal.signal(number, signal.SIG_DFL)

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        if time.monotonic() < self._deaf_until:
            return
        modules = (each.f_globals.get("__name__") for each, _ in traceback.walk_stack(frame))
        if "tempfile" in modules:  # a folder that is half made or half removed would stay
            threading.Timer(0.01, os.kill, (os.getpid(), number)).start()
            return
        self.signal, self._deaf_until = number, time.monotonic() + _TIDYING_SECONDS
        _pass_on()
        raise KeyboardInterrupt


def _pass_on() -> None:
    """To workers and compilers, which Ctrl-C would reach. A supervisor ends with its pipe."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(OSError, psutil.Error):
            if os.getpgid(child.pid) == os.getpgrp():
                child.terminate()
