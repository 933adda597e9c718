"""Passes a command's output on as it comes, and keeps a bounded part of it."""

import contextlib
import fcntl
import math
import os
import select
import termios
from collections.abc import Iterator

from ...logs.condensing import condense
from ...logs.decoding import BLOCK_BYTES
from ...reports.files import streams_to

_LAST_READS = 64  # more than a pipe or a terminal holds


class Passage:
    """One channel for each place that our output leads to, so that lines keep their order."""

    def __init__(self) -> None:
        self.lost: set[str] = set()  # why output could not be written
        self._inlets: dict[int, int] = {}  # by the descriptor that each stands in for
        self._destinations: dict[int, int] = {}  # by outlet
        self._reads_left = math.inf
        for ours in (1, 2):
            if ours not in self._inlets and ours in (alike := streams_to(ours)):
                outlet, inlet = _channel_like(ours)
                self._destinations[outlet] = ours
                # Any other may be the way to the keyboard.
                others = [n for n in alike if n in (1, 2) or (n and not os.isatty(n))]
                self._inlets |= dict.fromkeys(others, inlet)
        self.resize()

    def connect(self) -> None:
        """In the command's process, before it starts."""
        for descriptor, inlet in self._inlets.items():
            os.dup2(inlet, descriptor)

    def resize(self) -> None:
        for outlet, ours in list(self._destinations.items()):
            with contextlib.suppress(OSError):  # not a terminal
                size = fcntl.ioctl(ours, termios.TIOCGWINSZ, bytes(8))
                fcntl.ioctl(outlet, termios.TIOCSWINSZ, size)

    def carry(self) -> str:
        """Until the output ends. Returns it, or of a long one what `condense` keeps."""
        self._close_inlets()
        try:
            return condense(self._blocks())
        finally:
            self._only_carry()  # no failure of ours may hold the command up

    def finish(self) -> None:
        """Ends `carry` once what is waiting has passed, even if more may come."""
        self._reads_left = _LAST_READS

    def close(self) -> None:
        """What the command left running goes on printing, through a process that outlives us."""
        self._close_inlets()
        self.finish()
        self._only_carry()
        if self._destinations and not os.fork():
            try:
                os.setsid()
                needed = {*self._destinations, *self._destinations.values()}
                for descriptor in {*map(int, os.listdir("/proc/self/fd"))} - needed:
                    os.closerange(descriptor, descriptor + 1)
                self._reads_left = math.inf
                self._only_carry()
            finally:
                os._exit(0)
        for outlet in self._destinations:
            os.close(outlet)

    def _close_inlets(self) -> None:
        for inlet in set(self._inlets.values()):
            os.close(inlet)
        self._inlets.clear()

    def _only_carry(self) -> None:
        for _ in self._pieces():
            pass

    def _blocks(self) -> Iterator[bytes]:
        """Of whole lines, so that the two streams do not break each other's."""
        block, unfinished = bytearray(), dict.fromkeys(self._destinations, b"")
        for outlet, data in self._pieces():
            data = unfinished[outlet] + data
            end = len(data) if len(data) > 2 * BLOCK_BYTES else data.rfind(b"\n") + 1
            block += data[:end]
            unfinished[outlet] = data[end:]
            if len(block) >= BLOCK_BYTES:
                yield bytes(block)
                block.clear()
        yield bytes(block) + b"\n".join(filter(None, unfinished.values()))

    def _pieces(self) -> Iterator[tuple[int, bytes]]:
        while self._destinations and self._reads_left > 0:
            finished = self._reads_left < math.inf
            ready = select.select(list(self._destinations), [], [], 0 if finished else 0.2)[0]
            if finished:
                self._reads_left = self._reads_left - 1 if ready else 0
            for outlet in ready:
                data, goes_on = b"", False
                with contextlib.suppress(OSError):  # a terminal's end, or our own reader's
                    if data := os.read(outlet, BLOCK_BYTES):
                        self._write(self._destinations[outlet], data)
                        goes_on = True
                if not goes_on:  # the command learns of it as it would alone
                    del self._destinations[outlet]
                    os.close(outlet)
                yield outlet, data

    def _write(self, descriptor: int, data: bytes) -> None:
        while data:
            try:
                data = data[os.write(descriptor, data) :]
            except BlockingIOError:  # it was left non-blocking
                select.select([], [descriptor], [])
            except BrokenPipeError:
                raise
            except OSError as error:  # such as a full disk, which a job outlives
                self.lost.add(str(error.strerror))
                return


def _channel_like(ours: int) -> tuple[int, int]:
    """A program that prints to a terminal does not hold its lines back, so it gets one too."""
    with contextlib.suppress(OSError, termios.error):
        settings = termios.tcgetattr(ours)
        settings[1] &= ~termios.OPOST  # ours will end the lines
        outlet, inlet = os.openpty()
        termios.tcsetattr(inlet, termios.TCSANOW, settings)
        return outlet, inlet
    return os.pipe()
