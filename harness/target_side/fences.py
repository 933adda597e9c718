"""Shows a layer that strays outside its blobs, and steadies one that reads what nothing has set."""

import ctypes
import mmap

import numpy as np

MYPY = False
if MYPY:
    from typing import Any

    from .measure import report
else:
    from measure import report

_ROOM = 4 * mmap.PAGESIZE  # values after each blob
_BAIT = 2.5  # it ends no list of boxes, and passes for a class or a high score
_GRACE = 64  # bytes that a BLAS may read ahead
_MOST_BLOCKS = 4096  # of one size
_M_MMAP_MAX, _M_PERTURB = -4, -6
_CACHED_SIZES, _CACHED = range(1032, 23, -16), 7  # glibc hands such blocks out as they were freed

_libc = ctypes.CDLL(None)
_address, _size = ctypes.c_void_p, ctypes.c_size_t
_libc.malloc.restype = _libc.sbrk.restype = _address
_libc.free.argtypes, _libc.realloc.argtypes = [_address], [_address, _size]
_libc.mprotect.argtypes = [_address, _size, ctypes.c_int]


def use_up_free_memory():
    # type: () -> None
    """Blocks then lie in the same order on every run, and an overrun does the same harm."""
    _libc.mallopt(_M_MMAP_MAX, 0)
    end = _libc.sbrk(0)
    for size in [1 << 16, 1 << 14, 1 << 12] + list(_CACHED_SIZES):
        any(_libc.malloc(size) >= end for _ in range(_MOST_BLOCKS))


def preset_memory(byte):
    # type: (int) -> None
    """What is allocated next holds this byte, and not what happened to lie there."""
    _libc.mallopt(_M_PERTURB, byte ^ 0xFF)
    for size in _CACHED_SIZES:
        for block in [_libc.malloc(size) for _ in range(_CACHED)]:
            ctypes.memset(block, byte, size)
            _libc.free(block)


def _room_after(blob):
    # type: (Any) -> Any
    """A blob that shrinks keeps its memory, unless a fork has changed that. Returns all of it."""
    values = blob.data.copy()
    blob.reshape(values.size + _ROOM)
    # It is allocated when first used. A spacer before it makes its values end near a page's end.
    spacer = _libc.malloc(values.nbytes + 6 * _ROOM)
    gap = -(spacer + values.nbytes + _GRACE) % mmap.PAGESIZE // 16 * 16
    _libc.realloc(spacer, mmap.PAGESIZE + gap - 8)
    memory = blob.data
    memory[0] = 1
    blob.reshape(*values.shape)
    is_kept = blob.data.any()
    blob.data[...] = values
    return memory if is_kept else blob.data.ravel()


def _forward(net, baited=None, on_cpu=False):
    # type: (Any, str | None, bool) -> tuple[list[bytes], list[str]]
    """The outputs, and the names of those that it wrote beyond."""
    tops = [(name, top, top.count, _room_after(top)) for name, top in net.outputs.items()]
    rooms = {name: _room_after(blob)[blob.count :] for name, blob in net.inputs.items()}
    if baited:
        rooms[baited][...] = _BAIT
    outputs = [values.tobytes() for values in net.forward().values()]
    if baited and on_cpu and rooms[baited].size:
        # A threshold may hide the bait, but a page that cannot be read ends the run. The first
        # pass has made any copy of all its memory to a GPU.
        page = (rooms[baited].ctypes.data + _GRACE + mmap.PAGESIZE - 1) & -mmap.PAGESIZE
        _libc.mprotect(page, mmap.PAGESIZE, 0)
        net.net._forward(net.first, len(net.net.layers) - 1)
        _libc.mprotect(page, mmap.PAGESIZE, mmap.PROT_READ | mmap.PROT_WRITE)
    return outputs, [
        name
        for name, top, count, memory in tops
        if top.data.ctypes.data == memory.ctypes.data and np.any(memory[max(count, top.count) :])
    ]


def strays(new_net, on_cpu, stage):
    # type: (Any, bool, str) -> bool
    """Whether it reads what lies after an input, or writes to what lies after an output.

    Each suspicion is reported before its trial, which may end the run.
    """
    nets = [new_net()]  # all are kept, or the holes that they leave would spoil the spacing
    report(stage=stage)
    plain, overrun = _forward(nets[0])
    if overrun:
        report(strays="it writes past the end of its output " + overrun[0])
        return True
    for name in nets[0].net.inputs:
        nets.append(new_net())
        report(strays="it reads past the end of its input " + name)
        # One that draws unseeded numbers differs without any bait.
        if _forward(nets[-1], name, on_cpu)[0] != plain and _forward(new_net())[0] == plain:
            return True
    report(strays=None)
    return False
