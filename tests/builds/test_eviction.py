"""The cache stays under its limit, and loses nothing that is needed or is not ours."""

import mmap
import os
import subprocess
import sys
import time

import pytest

from caffe_faults.builds import eviction
from caffe_faults.builds.cache import digest, ensure_folder, is_complete, locked
from caffe_faults.errors import CannotRun

MIB = 1 << 20
HOLDER = """
import pathlib, sys
from caffe_faults.builds.cache import ensure_folder
print(ensure_folder(pathlib.Path(sys.argv[1]), None), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def stored(empty_cache):
    """Leaves a folder of 1 MiB, as a process that ended some days ago would."""

    def store(name, days, made_from=()):
        folder = empty_cache / "builds" / f"{name}-{digest(name)}"
        folder.mkdir(parents=True)
        (folder / "data").write_bytes(os.urandom(MIB))
        (folder / ".complete").write_text("".join(f"builds/{each.name}\n" for each in made_from))
        os.utime(folder / ".complete", (time.time() - days * 86400,) * 2)
        return folder

    return store


def names(cache):
    return sorted(path.name.partition("-")[0] for path in (cache / "builds").iterdir())


def test_the_least_recently_used_go_first(stored, empty_cache, monkeypatch):
    part = stored("part", 9)
    stored("old", 5), stored("whole", 3, [part]), stored("new", 2), stored("older", 6)
    monkeypatch.setenv(eviction.LIMIT_VARIABLE, "3.5M")
    eviction.trim()
    assert names(empty_cache) == ["new", "part", "whole"]


def test_the_default_limit_spares_the_last_day(stored, empty_cache, monkeypatch):
    stored("today", 0.5), stored("earlier", 1.5)
    monkeypatch.setattr(eviction, "_DEFAULT_LIMIT", "1K")
    eviction.trim()
    assert names(empty_cache) == ["today"]


def test_files_that_are_shared_count_once(stored):
    first, second = stored("first", 1), stored("second", 2)
    (second / "link").hardlink_to(first / "data")
    assert sum(each.size for each in eviction.contents()) // MIB == 2


def test_a_command_that_adds_trims_and_keeps_what_it_needs(conda, stored, empty_cache, cli):
    stored("old", 0.1)
    done = cli("exec", "--caffe", conda.python, "true", env={eviction.LIMIT_VARIABLE: "1K"})
    assert (done.status, names(empty_cache)) == (0, [])
    assert list(empty_cache.glob("commands/*/python"))


def test_what_a_process_uses_is_kept(stored, empty_cache):
    held, mapped = stored("held", 9, [stored("part", 9)]), stored("mapped", 9)
    stored("idle", 0)
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with (
        subprocess.Popen([sys.executable, "-c", HOLDER, held], **pipes) as holder,
        open(mapped / "data", "r+b") as library,
        mmap.mmap(library.fileno(), 0),
    ):
        holder.stdout.readline()
        eviction.clear()
        assert names(empty_cache) == ["held", "mapped", "part"]
    assert (eviction.clear(), names(empty_cache)) == ([], [])


def test_nothing_is_removed_while_a_build_is_made(stored, empty_cache):
    folder = stored("old", 9)
    with locked(empty_cache / "objects" / "a.o"), pytest.raises(CannotRun, match="Another process"):
        eviction.clear()
    assert is_complete(folder) and not list(empty_cache.rglob("*.lock"))


def test_a_folder_is_made_again_once_its_part_is_gone(empty_cache):
    part, fills = empty_cache / "wheels" / "part", []

    def fill(_):
        fills.append(ensure_folder(part, lambda _: None))

    for _ in range(2):
        ensure_folder(empty_cache / "builds" / "whole", fill)
    (part / ".complete").unlink()
    ensure_folder(empty_cache / "builds" / "whole", fill)
    assert len(fills) == 2 and is_complete(part)


def test_list_and_clear_know_only_our_own(stored, empty_cache, cli, tmp_path):
    ours, key = stored("source", 0), digest("")
    theirs = ["notes.txt", "builds/mine/a", f"image/{key}/a", "conda/packages/mine/a", "current/a"]
    for name in [*theirs, f"objects/a.cpp-{key}.o", f"objects/a.cpp-{key}.o.lock"]:
        (empty_cache / name).parent.mkdir(parents=True, exist_ok=True)
        (empty_cache / name).touch()
    (ours / "outside").symlink_to(empty_cache / "builds" / "mine")
    (empty_cache / "current" / "source").symlink_to(ours)
    listing = cli("cache").out
    assert f"builds/{ours.name}\n" in listing and "mine" not in listing
    assert "holds 1 MiB. Its limit is 20.0 GiB" in listing
    assert "holds 0 KiB" in cli("cache", "clear").out
    left = [path for path in empty_cache.rglob("*") if path.is_symlink() or path.is_file()]
    assert {str(path.relative_to(empty_cache)) for path in left} == {*theirs, ".writers"}


def test_a_limit_that_is_no_size_is_refused_before_any_work(empty_cache, cli):
    done = cli("build", "conda", "--offline", env={eviction.LIMIT_VARIABLE: "20"})
    assert done.status == 2 and "not a size such as 20G" in done.err
