"""How much this machine, or the container that we are in, can take."""

import math
import os
import re
from pathlib import Path

from .cgroups import cpu_limit, memory_limit
from .files import ROOT
from .jetson import find_jetson

_MEMORY_PER_WORKER = 768 << 20
# A Jetson's GPU has no memory of its own, so each worker's CUDA context comes out of the same.
_MEMORY_PER_JETSON_WORKER = 1536 << 20


def parse_size(text: str) -> int:
    """The bytes in "8G" or "512 MiB", or 0 if it is no size."""
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([KMGT])(?:i?B)?", text, re.IGNORECASE)
    return int(float(found[1]) * 1024 ** ("KMGT".index(found[2].upper()) + 1)) if found else 0


def available_memory(root: Path = ROOT) -> int:
    """Bytes that can still be used."""
    import psutil

    free = int(psutil.virtual_memory().available)
    limit = memory_limit(root)
    return min(free, limit.free) if limit else free


def core_count(root: Path = ROOT) -> int:
    cores, limit = len(os.sched_getaffinity(0)), cpu_limit(root)
    return min(cores, math.ceil(limit)) if limit else cores


def worker_count(root: Path = ROOT) -> int:
    """The number of workers for `run`, and for pytest's `-n auto`."""
    each = _MEMORY_PER_JETSON_WORKER if find_jetson(root) else _MEMORY_PER_WORKER
    return max(1, min(core_count(root), available_memory(root) // each))


def time_scale(root: Path = ROOT) -> float:
    """How many times longer than on a desktop a run may take here."""
    jetson = find_jetson(root)
    board = jetson.chip.time_scale if jetson and jetson.chip else 1.0
    return board / min(1.0, cpu_limit(root) or 1.0)
