"""Loading a library at a chosen address."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from downloads import compiler

from caffe_faults.targets.old_cv2 import copy_loaders

# Over 2 MiB, from which the kernel aligns a file's mapping.
SOURCE = "const char padding[3 << 20] = {1}; int marker = 7;"
SCRIPT = """
import ctypes, sys, placing
first = ctypes.CDLL("./first.so")
where = lambda library: ctypes.addressof(ctypes.c_int.in_dll(library, "marker"))
offset = where(first) - ctypes.c_size_t.from_address(first._handle).value
placed = placing.load("library.so", offset, int(sys.argv[1]))
print("%d %d" % (where(placed) & 0xFFFF0000, ctypes.c_int.in_dll(placed, "marker").value))
"""


@pytest.fixture
def place(tmp_path):
    """Links a library with `flags`, and runs SCRIPT on it."""
    copy_loaders(tmp_path)

    def run(bits, *flags, python=sys.executable, env=None):
        link = [*compiler(), "-shared", "-fPIC", "-xc", "-", *flags, "-o", "library.so"]
        subprocess.run(link, input=SOURCE, text=True, cwd=tmp_path, check=True)
        shutil.copy(tmp_path / "library.so", tmp_path / "first.so")
        command = [python, "-c", SCRIPT, str(bits)]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("page", [0x1000, 0x200000], ids=["new-linker", "old-linker"])
@pytest.mark.parametrize("bits", [0, 0x2002_0000, 0xFFFF_0000], ids=hex)
def test_a_symbol_gets_the_address_that_was_asked_for(place, bits, page):
    finished = place(bits, f"-Wl,-z,max-page-size={page}")
    assert finished.stdout == f"{bits} 7\n", finished.stderr


def test_on_python_2(place, managed):
    target = managed("source-py27")
    finished = place(0x2001_0000, python=target.python, env=target.runner.env)
    assert finished.stdout == f"{0x2001_0000} 7\n", finished.stderr


def test_a_library_of_32_bits_is_refused(tmp_path):
    copy_loaders(tmp_path)
    Path(tmp_path, "small.so").write_bytes(b"\x7fELF\x01".ljust(64, b"\0"))
    command = [sys.executable, "-c", "import placing; placing.load('small.so', 0, 0)"]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "CannotPlace: only a 64-bit library" in finished.stderr
