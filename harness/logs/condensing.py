"""Keeps a bounded part of a log of any length: its ends, and what is new in between.

A long log repeats a few lines with other numbers. Deleting the digits shows that at the speed of
a copy, and needs no list of routine lines, which a fork or a CI prefix would defeat.
"""

from collections import deque
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from . import limits
from .lines import GAP

_END_BLOCKS = 4  # kept at the start and at the end, whatever they hold
_LINE_COST = 40  # so that very short lines, which each become an object, are bounded too
_KNOWN_LINES = 200_000
_FAILURE_MARKS = (
    *(b"\nF ", b"Check fail", b"Traceback", b"stack trace", b"terminate called"),
    *(b"error code", b"core dumped", b"Killed", b"= nan", b"= -nan", b"= inf"),
    *(b"error:", b"ERROR", b"CMake Error", b"undefined reference", b"cannot find"),
)


class _Worth(IntEnum):
    """The least worth is dropped first, oldest first."""

    ROUTINE = 0
    NEW = 1
    SET_UP = 2
    FAILURE = 3


class _Block(NamedTuple):
    number: int
    data: bytes
    cost: int
    worth: _Worth


class _Novelty:
    def __init__(self) -> None:
        self._known: set[int] = set()

    def weigh(self, number: int, data: bytes) -> _Block:
        wording = data.translate(None, b"0123456789")
        lines = wording.splitlines()
        new = set(map(hash, lines)) - self._known
        if len(self._known) > _KNOWN_LINES:
            self._known.clear()
        self._known |= new
        if new and any(mark in wording for mark in _FAILURE_MARKS):
            worth = _Worth.FAILURE
        elif b"Creating " in wording:  # a later net may differ from the first in numbers alone
            worth = _Worth.SET_UP
        else:
            worth = _Worth.NEW if new else _Worth.ROUTINE
        return _Block(number, data, len(data) + _LINE_COST * len(lines), worth)


def condense(blocks: Iterable[bytes]) -> str:
    """The whole log if it is small, else part of it with a GAP line wherever some is left out."""
    novelty = _Novelty()
    start: list[_Block] = []
    end: deque[_Block] = deque()
    middle = {worth: deque[_Block]() for worth in _Worth}
    cost = 0
    for number, data in enumerate(blocks):
        block = novelty.weigh(number, _shortened(data))
        (start if number < _END_BLOCKS else end).append(block)
        if len(end) > _END_BLOCKS:
            older = end.popleft()
            leads_to_failure = end[0].worth == _Worth.FAILURE
            middle[_Worth.FAILURE if leads_to_failure else older.worth].append(older)
            cost += older.cost
        while cost > limits.WHOLE_LOG_BYTES:
            least = next(filter(None, middle.values()))
            if least is middle[_Worth.FAILURE] and len(start) < 2 * _END_BLOCKS:
                start.append(least[0])  # a build's first error explains the others
            cost -= least.popleft().cost
    parts, expected = [], 0
    for block in sorted([*start, *(b for kept in middle.values() for b in kept), *end]):
        parts += [block.data] if block.number == expected else [f"{GAP}\n".encode(), block.data]
        expected = block.number + 1
    return b"".join(parts).decode("utf-8", "surrogateescape")


def _shortened(data: bytes) -> bytes:
    """Only a huge line makes a huge block. Its ends are kept, as the log's are."""
    half = limits.WHOLE_LOG_BYTES // 16
    return data if len(data) <= 2 * half else data[:half] + b"\n" + data[-half:]
