"""Writes a LevelDB without the library: one whose records are all still in its write-ahead log."""

import shutil
import struct
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_BLOCK_BYTES, _HEADER_BYTES = 32768, 7
_FULL, _FIRST, _MIDDLE, _LAST = 1, 2, 3, 4


def write_leveldb(folder: Path, items: Iterable[tuple[bytes, bytes]]) -> None:
    puts = [b"\x01" + _sized(key) + _sized(value) for key, value in items]
    batch = struct.pack("<QI", 1, len(puts)) + b"".join(puts)  # first sequence number, count
    # Tags 1 to 4: the comparator, the log's number, the next file's, the last sequence number.
    version = b"\x01" + _sized(b"leveldb.BytewiseComparator") + bytes([2, 3, 3, 4, 4, 0])
    if (folder / "CURRENT").exists():  # an earlier call's, to which Caffe may have added files
        shutil.rmtree(folder)
    folder.mkdir(exist_ok=True)
    (folder / "CURRENT").write_bytes(b"MANIFEST-000002\n")
    (folder / "MANIFEST-000002").write_bytes(_log_file(version))
    (folder / "000003.log").write_bytes(_log_file(batch))


def _sized(data: bytes) -> bytes:
    """The data after its length, as a varint."""
    size, prefix = len(data), bytearray()
    while size > 127:
        prefix.append(size & 127 | 128)
        size >>= 7
    return bytes([*prefix, size]) + data


def _log_file(record: bytes) -> bytes:
    """A log of one record, in fragments that each fill a block."""
    room = _BLOCK_BYTES - _HEADER_BYTES
    parts = [record[start : start + room] for start in range(0, len(record), room)]
    kinds = [_FULL] if len(parts) == 1 else [_FIRST, *[_MIDDLE] * (len(parts) - 2), _LAST]
    return b"".join(
        struct.pack("<IHB", _masked_crc(bytes([kind]) + part), len(part), kind) + part
        for kind, part in zip(kinds, parts, strict=True)
    )


def _masked_crc(data: bytes) -> int:
    table, crc = _crc32c_table(), 0xFFFFFFFF
    for byte in data:
        crc = table[(crc ^ byte) & 255] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


@cache
def _crc32c_table() -> list[int]:
    table = list(range(256))
    for _ in range(8):
        table = [value >> 1 ^ (0x82F63B78 if value & 1 else 0) for value in table]
    return table
