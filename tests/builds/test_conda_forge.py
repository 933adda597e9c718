"""Installing from a conda channel, here a tiny one on loopback."""

import hashlib
import io
import json
import platform
import re
import tarfile

import pytest

from caffe_faults.builds import managed
from caffe_faults.builds.conda_forge import (
    CHANNEL_VARIABLE,
    Environment,
    ensure_environment,
    ensure_package,
)
from caffe_faults.builds.installation import BuildOptions
from caffe_faults.errors import CannotRun

PACKAGES = [
    ("app", "1.0", ["gui", "maths"]),
    ("gui", "1.0", ["llvm", "maths"]),
    ("llvm", "1.0", []),
    ("maths", "1.9", []),
    ("maths", "1.10", []),
]


def write_package(folder, name, version, depends):
    index = dict(name=name, version=version, build="0", build_number=0, depends=depends)
    payload = f"lib/{name}-{version}"
    paths = {"paths": [{"_path": payload, "path_type": "hardlink"}], "paths_version": 1}
    files = {"info/index.json": index, "info/paths.json": paths, payload: name}
    path = folder / f"{name}-{version}-0.tar.bz2"
    with tarfile.open(path, "w:bz2") as archive:
        for member, content in files.items():
            data, info = json.dumps(content).encode(), tarfile.TarInfo(member)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
    return path.name, index | dict(subdir="noarch", sha256=sha256, size=path.stat().st_size)


@pytest.fixture
def channel(server, empty_cache, monkeypatch):
    pytest.importorskip("rattler")
    noarch = server.folder / "noarch"
    noarch.mkdir()
    records = dict(write_package(noarch, *package) for package in PACKAGES)
    (noarch / "repodata.json").write_text(json.dumps({"packages": records}))
    monkeypatch.setenv(CHANNEL_VARIABLE, server.url)
    return server


def installed(prefix):
    return sorted(path.name for path in (prefix / "lib").iterdir())


def test_omitting_a_package_drops_what_only_it_needs(channel, capsys):
    prefix = ensure_environment(Environment("test", ("app",), omit=("gui",)), offline=False)
    assert installed(prefix) == ["app-1.0", "maths-1.10"]
    assert "Downloading 1 MB: app 1.0, maths 1.10." in capsys.readouterr().err


def test_a_single_package_comes_alone_and_is_then_had_offline(channel):
    prefix = ensure_package("app", offline=False)
    assert installed(prefix) == ["app-1.0"]
    channel.asked.clear()
    assert ensure_package("app", offline=True) == prefix
    assert channel.asked == []


def test_the_newest_match_is_taken(channel):
    assert installed(ensure_package("maths", offline=False)) == ["maths-1.10"]


def test_an_unknown_package_is_named(channel):
    with pytest.raises(CannotRun, match="no package 'absent 2'"):
        ensure_package("absent 2", offline=False)


def test_a_damaged_download_is_refused_and_only_it_is_fetched_again(channel, empty_cache, capsys):
    ensure_package("maths", offline=False)
    package, wanted = channel.folder / "noarch" / "app-1.0-0.tar.bz2", Environment("test", ("app",))
    whole = package.read_bytes()
    for damaged in (whole[:100], package.with_name("llvm-1.0-0.tar.bz2").read_bytes()):
        package.write_bytes(damaged)
        with pytest.raises(CannotRun, match="Could not get test"):
            ensure_environment(wanted, offline=False)
    package.write_bytes(whole)
    channel.asked.clear()
    (half_unpacked := empty_cache / "conda/packages/.app-1.0-0xyz").mkdir()
    assert "app-1.0" in installed(ensure_environment(wanted, offline=False))
    assert "/noarch/maths-1.10-0.tar.bz2" not in channel.asked
    assert not half_unpacked.exists()
    assert "of its 4 packages are here already" in capsys.readouterr().err


def test_a_disk_that_is_too_small_is_refused_before_downloading(channel):
    index = channel.folder / "noarch" / "repodata.json"
    index.write_text(re.sub(r'"size": \d+', f'"size": {10**15}', index.read_text()))
    with pytest.raises(CannotRun, match=r"needs about \d+ MB, and the disk .* MB free"):
        ensure_package("app", offline=False)
    assert not any(".tar" in path for path in channel.asked)


def test_offline_asks_nobody(channel):
    with pytest.raises(CannotRun, match="--offline forbids"):
        ensure_package("app", offline=True)
    assert channel.asked == []


def test_no_network_names_the_next_step(channel, dead_url, monkeypatch):
    monkeypatch.setenv(CHANNEL_VARIABLE, dead_url)
    with pytest.raises(CannotRun, match="Check the network"):
        ensure_package("app", offline=False)


def test_arm64_is_sent_to_a_source_build(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    assert managed.default_build_name(BuildOptions()) == "source"
    with pytest.raises(CannotRun, match="--caffe source"):
        managed.ensure_build("conda", BuildOptions())
