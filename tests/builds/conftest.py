"""Fixtures for the tests of downloads and builds."""

import socket

import pytest


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """A new cache, in an awkward place."""
    folder = tmp_path / "mon café, 100%"
    monkeypatch.setenv("CAFFE_FAULTS_CACHE", str(folder))
    return folder


@pytest.fixture
def dead_url():
    """A port that is ours, and refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"
