"""Passes a command's output on as it comes, and keeps a bounded part of it."""

import contextlib
import fcntl
import os
import select
import termios
import tty
from collections.abc import Iterator

from ...logs.condensing import condense
from ...logs.decoding import BLOCK_BYTES

_OURS = (1, 2)


class Passage:
    """Give the command `inlets` as its standard output and error, then call `carry`."""

    def __init__(self) -> None:
        channels = [_channel_like(ours) for ours in _OURS]
        self.inlets = [inlet for _, inlet in channels]
        self._destinations = {outlet: to for (outlet, _), to in zip(channels, _OURS, strict=True)}
        self._finished = False

    def __enter__(self) -> "Passage":
        return self

    def __exit__(self, *_: object) -> None:
        for descriptor in (*self.inlets, *self._destinations):
            os.close(descriptor)

    def carry(self) -> str:
        """Until the output ends. Returns it, or of a long one what `condense` keeps."""
        while self.inlets:
            os.close(self.inlets.pop())
        return condense(self._blocks())

    def finish(self) -> None:
        """Ends `carry` once nothing is waiting, even if a stranger holds a channel open."""
        self._finished = True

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
        while self._destinations:
            finished = self._finished
            ready = select.select(list(self._destinations), [], [], 0 if finished else 0.2)[0]
            if finished and not ready:
                return
            for outlet in ready:
                try:
                    data = os.read(outlet, BLOCK_BYTES)
                    yield outlet, data
                    _write_all(self._destinations[outlet], data)
                except OSError:  # a terminal's end, or our own reader's: the command learns of it
                    data = b""
                if not data:
                    del self._destinations[outlet]
                    os.close(outlet)


def _channel_like(ours: int) -> tuple[int, int]:
    """A program that prints to a terminal does not hold its lines back, so it gets one too."""
    if os.isatty(ours):
        with contextlib.suppress(OSError):
            outlet, inlet = os.openpty()
            tty.setraw(inlet)
            fcntl.ioctl(inlet, termios.TIOCSWINSZ, fcntl.ioctl(ours, termios.TIOCGWINSZ, bytes(8)))
            return outlet, inlet
    return os.pipe()


def _write_all(descriptor: int, data: bytes) -> None:
    while data:
        select.select([], [descriptor], [])  # it may have been left non-blocking
        data = data[os.write(descriptor, data) :]
