"""Reads a stream of any size as blocks of whole UTF-8 lines."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

from ..errors import CannotRun
from . import limits

BLOCK_BYTES = 64 << 10

_PACKED = re.compile(rb"\x1f\x8b|BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|PK\x03\x04|(?s:.{257})ustar")
# Bell, backspace, white space and escape all occur in captured terminals.
_NOT_IN_TEXT = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])


def text_blocks(stream: IO[bytes], name: str) -> Iterator[bytes]:
    start = stream.read(BLOCK_BYTES)
    blocks: Iterable[bytes] = chain([start], iter(lambda: stream.read(BLOCK_BYTES), b""))
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell saves
        blocks = map(str.encode, codecs.iterdecode(blocks, "utf-16", "ignore"))
    elif _PACKED.match(start):
        raise CannotRun(
            f"{name} is compressed, or an archive. Unpack it, and give the log inside. "
            "Only a single log in a file named .gz, .bz2 or .xz is unpacked here."
        )
    elif sum(map(start.count, _NOT_IN_TEXT)) > 8 + (len(start) - start.count(0)) // 50:
        raise CannotRun(f"{name} is a binary file, not a log. Give what Caffe printed, in UTF-8.")
    return _whole_lines(blocks, name)


def check_size(total: int, name: str) -> None:
    if total > limits.LOG_BYTES:
        raise CannotRun(
            f"{name} is over the limit of {limits.size(limits.LOG_BYTES)}. "
            "Pipe its end in: tail -c 1G LOG | caffe-faults diagnose -"
        )


def _whole_lines(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    unfinished, total = bytearray(), 0
    for block in blocks:
        check_size(total := total + len(block), name)
        block = block.replace(b"\0", b"")  # log rotation and power cuts leave runs of zeros
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r") + 1
        first = block.splitlines()[0] if unfinished and block else b""  # it ends the last line
        if len(unfinished) + len(first) > limits.LINE_BYTES:
            raise CannotRun(
                f"{name} has a line of over {limits.size(limits.LINE_BYTES)}, so it is not a log."
            )
        if end:
            yield bytes(unfinished) + block[:end]
            unfinished.clear()
        unfinished += block[end:]
    yield bytes(unfinished)
