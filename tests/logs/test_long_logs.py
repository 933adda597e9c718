"""Logs beyond what is read whole, and beyond the limits. The limits are scaled down."""

import bz2
import gzip
import io
import lzma
import random

import pytest
from sample_logs import SAMPLES, explain_text

from caffe_faults.errors import CannotRun
from caffe_faults.logs import decoding, limits
from caffe_faults.logs.lines import GAP
from caffe_faults.logs.sources import read_source, read_stream

KEPT = 32 << 10


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 1024)
    monkeypatch.setattr(limits, "WHOLE_LOG_BYTES", KEPT)
    monkeypatch.setattr(limits, "LINE_BYTES", 1 << 20)
    monkeypatch.setattr(limits, "LOG_BYTES", 4 << 20)


def read(data):
    return read_stream(io.BytesIO(data.encode() if isinstance(data, str) else data), "train.log")


def training(steps, loss=None, chatty=False):
    numbers = random.Random(steps.start)
    return "".join(
        f"I0301 10:00:00.000001 77 solver.cpp:218] Iteration {step}, loss = "
        f"{loss or numbers.uniform(1, 2):.6}\n"
        + chatty
        * f"loading {numbers.randbytes(12).hex()}.jpg\n"
        for step in steps
    )


@pytest.mark.parametrize("kind", ["warning", "error"])
def test_a_builds_first_error_is_kept_whatever_follows(kind):
    names = random.Random(0)

    def lines(kind):
        return "".join(f"a.cpp:1:2: {kind}: {names.randbytes(12).hex()}\n" for _ in range(3000))

    first = "a.cpp:1:2: fatal error: hdf5.h: No such file or directory\n"
    kept = read(lines("warning") + first + lines(kind))
    assert GAP in kept and first in kept


def test_a_short_log_is_read_whole():
    log = training(range(200))
    assert read(log) == log


@pytest.mark.parametrize("chatty", [False, True])
@pytest.mark.parametrize("before", [0, 1500, 1503, 1507, 3000])
def test_a_failure_is_found_wherever_it_lies(catalogue, before, chatty):
    failure = SAMPLES["report-fcn-cublas"].log
    log = training(range(before), chatty=chatty) + failure
    kept = read(log + training(range(before, 3000), chatty=chatty))
    assert GAP in kept
    assert len(kept) < 2 * KEPT
    assert explain_text(kept, catalogue) == explain_text(failure, catalogue)


def test_the_onset_of_a_nan_is_kept(catalogue):
    log = training(range(1500)) + training(range(1500, 3000), "nan")
    assert "from iteration 1500" in explain_text(read(log), catalogue)[0].cause


def test_an_onset_that_was_left_out_is_not_claimed(catalogue):
    log = training(range(1500)) + training(range(1500, 3000), "1.5")
    assert "or earlier" in explain_text(read(log), catalogue)[0].cause


def test_a_long_healthy_log_gives_nothing(catalogue):
    assert explain_text(read(training(range(5000))), catalogue) == []


def test_zeros_left_by_log_rotation_are_not_a_line(catalogue):
    log = bytes(2 << 20) + SAMPLES["report-oom-kill"].log.encode()
    assert explain_text(read(log), catalogue)[0].fault == "oom-kill"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"Iteration 1, loss = 2\n" * 200_000, "over the limit of 4 MiB"),
        (b"x" * (2 << 20), "a line of over 1 MiB"),
        (b"x" * ((1 << 20) + 1) + b"\n", "a line of over 1 MiB"),
        (gzip.compress(b"Killed\n"), "is compressed"),
    ],
    ids=["size", "line", "line-by-one", "piped-gzip"],
)
def test_input_beyond_a_limit_is_refused(data, reason):
    with pytest.raises(CannotRun, match=f"train.log .*{reason}"):
        read(data)


def test_a_line_at_the_limit_is_read():
    assert read(b"x" * (1 << 20) + b"\nKilled\n").endswith("Killed\n")


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_is_read_by_its_name(tmp_path, suffix, module):
    path = tmp_path / f"train.log.{suffix}"
    path.write_bytes(packed := module.compress(b"Killed\n"))
    assert read_source(str(path)) == "Killed\n"
    for data, reason in ((packed[:-9], "cut short"), (b"Killed\n" * 9, "not compressed")):
        path.write_bytes(data)
        with pytest.raises(CannotRun, match=f"train.log.*{reason}"):
            read_source(str(path))


def test_a_file_beyond_the_limit_is_refused_unread(tmp_path):
    path = tmp_path / "train.log"
    path.write_bytes(b"PK\3\4".ljust(5 << 20))  # once read, it would be refused as an archive
    with pytest.raises(CannotRun, match="over the limit"):
        read_source(str(path))
