"""Names the frames of a dying fork's native stack, in glog's place.

glog reads the whole memory map again for each frame, which takes ten times as long as a tiny
net does. A fork's code is at the same addresses as ours, so we can ask once for each address.
"""

import ctypes
import re
import resource

MYPY = False
if MYPY:
    from typing import Any

    from .launch import glogs
else:
    from launch import glogs

_SYMBOLIZE = ("_ZN6google9SymbolizeEPvPci", "_ZN6google9SymbolizeEPvPcm")
_DYING = re.compile(b"[*]{3} SIG.* received by PID ([0-9]+) .* stack trace: [*]{3}\n")
_FRAME = re.compile(b"( +@ +0x([0-9a-f]+) )(.*)\n")


def _code_of(process):
    # type: (object) -> set[bytes]
    with open("/proc/%s/maps" % process, "rb") as maps:
        return {line for line in maps if b" r-xp " in line}


class FrameNamer(object):
    def __init__(self):
        # type: () -> None
        found = (getattr(glog, name, None) for glog in glogs[:1] for name in _SYMBOLIZE)
        self._symbolize = next((each for each in found if each), None)  # type: Any
        self._code = _code_of("self")
        self._names = {}  # type: dict[int, bytes]

    def takes_over(self, pid, output):
        # type: (int, bytes) -> bool
        """Once glog says that the fork is dying, stops it from opening files, and so from naming.

        A fork that has loaded more code than we have is left to name its own frames.
        """
        dying = self._symbolize and b"stack trace" in output and _DYING.search(output)
        try:
            if not dying or int(dying.group(1)) != pid or not _code_of(pid) <= self._code:
                return False
        except EnvironmentError:
            return False
        no_files = (ctypes.c_uint64 * 2)()
        return not ctypes.CDLL(None).prlimit64(pid, resource.RLIMIT_NOFILE, no_files, None)

    def named(self, output):
        # type: (bytes) -> bytes
        """Only the frames: whatever other threads say from then on may be our doing.

        Where glog finds no name, it prints "(unknown)" or "(FILE+OFFSET)".
        """
        return b"".join(
            start + (self._name(int(address, 16)) if name[:1] == b"(" else name) + b"\n"
            for start, address, name in _FRAME.findall(output)
        )

    def _name(self, address):
        # type: (int) -> bytes
        if address not in self._names:
            name = ctypes.create_string_buffer(1024)
            call = ctypes.c_void_p(address - 1)  # a frame holds the address after it
            known = self._symbolize(call, name, ctypes.c_size_t(len(name))) & 0xFF
            self._names[address] = name.value if known else b"(unknown)"
        return self._names[address]
