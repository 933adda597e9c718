"""Writing an output again keeps the file what it was, and loses no log."""

import os
import struct
import subprocess
import sys

import pytest

from caffe_faults.errors import CannotRun
from caffe_faults.reports.files import replacing, write_atomically
from caffe_faults.reports.outputs import OutputFile, Outputs

# The kernel's form of `setfacl -m u:1234:r` on a file of mode 600.
ENTRIES = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
ACL = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in ENTRIES)
CHANGES = {
    "private": lambda path: path.chmod(0o600),
    "shared": lambda path: path.chmod(0o664),
    "owner": lambda path: os.chown(path, 1234, 4321),
    "acl": lambda path: os.setxattr(path, "system.posix_acl_access", ACL),
    "folders-acl": lambda path: os.setxattr(path.parent, "system.posix_acl_default", ACL),
    "hard-link": lambda path: os.link(path, path.with_name("other")),
}


def standing(path):
    found = path.stat()
    return found.st_mode, found.st_uid, found.st_gid, found.st_nlink, os.listxattr(path)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "out").write_text("the old text")
    return tmp_path / "out"


@pytest.mark.parametrize("change", CHANGES)
def test_only_the_content_changes(path, change):
    try:
        CHANGES[change](path)
    except OSError as error:
        pytest.skip(f"this user or file system cannot set it: {error}")
    before = standing(path)
    with replacing(path) as out:
        out.write(b"new")
        assert not os.fstat(out.fileno()).st_mode & 0o077
    assert standing(path) == before
    assert {each.read_text() for each in path.parent.iterdir()} == {"new"}


def test_a_symbolic_link_stays_one(path):
    (link := path.with_name("link")).symlink_to(path)
    write_atomically(link, "new")
    assert link.is_symlink() and path.read_text() == "new"


def test_a_failed_write_leaves_the_old_file(path):
    with pytest.raises(CannotRun), replacing(path) as out:
        out.write(b"half")
        raise OSError(28, "No space left on device")
    assert [each.read_text() for each in path.parent.iterdir()] == ["the old text"]


def test_a_failed_copy_into_a_linked_file_keeps_the_new_content(path, monkeypatch):
    def fill_the_disk(_, destination):
        destination.write_text("th")
        raise OSError(28, "No space left on device")

    CHANGES["hard-link"](path)
    monkeypatch.setattr("shutil.copyfile", fill_the_disk)
    with pytest.raises(CannotRun) as refusal:
        write_atomically(path, "the new text")
    (kept,) = [each for each in path.parent.iterdir() if each.read_text() == "the new text"]
    assert str(kept) in str(refusal.value)


@pytest.mark.parametrize(
    "ending",
    ["/dev/stdout >> out", "/proc/self/fd/2 2>> out", "/dev/fd/5 5>> out", "out >> out"],
)
def test_a_redirected_stream_is_added_to(path, ending):
    line = f"echo Killed | {sys.executable} -m caffe_faults diagnose - --json {ending}"
    assert subprocess.run(line, shell=True, cwd=path.parent).returncode == 1
    assert path.read_text().startswith('the old text{\n "format": 1')


def test_a_log_that_another_program_writes_is_refused(path):
    with open(path, "a") as log:
        writer = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=log)
    with writer, pytest.raises(CannotRun, match="a program is writing"):
        Outputs({"json": OutputFile(path)})
    Outputs({"json": OutputFile(path)})


def test_a_full_standard_output_is_status_2():
    line = f"{sys.executable} -m caffe_faults show crop-too-small > /dev/full"
    ran = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr.count("No space left")) == (2, 1)
