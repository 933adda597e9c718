"""Which toolchain makes a build, and what is found before compiling, on a tree of a few lines."""

import os
import platform
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from caffe_faults.builds.conda_forge import CHANNEL_VARIABLE
from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.managed import ensure_build
from caffe_faults.builds.recipe.commands import run
from caffe_faults.builds.recipe.conda_toolchain import ensure_conda_toolchain
from caffe_faults.builds.recipe.system import find_system
from caffe_faults.builds.recipe.toolchain import ORIGIN_VARIABLE
from caffe_faults.errors import CannotRun

TREE = {
    "src/caffe/proto/caffe.proto": 'syntax = "proto2";',
    "python/caffe/__init__.py": "",
    "python/caffe/_caffe.cpp": "",
    "tools/caffe.cpp": "// Python.h\nint main() { return STATUS; }",
}
TOOLS = {
    "extra/sound": "int main() { return STATUS + 1; }",
    "misspelt": "int main() { retrun 0; }",
    "unlinked": "int absent(); int main() { return absent(); }",
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Adds to the tree. It is one that was never built, and its objects mostly were."""
    monkeypatch.delenv(ORIGIN_VARIABLE, raising=False)

    def add(files):
        for name, text in files.items():
            (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "tree" / name).write_text(text + "\n")

    add(TREE | {"python/unique": os.urandom(8).hex()})
    return add


@pytest.fixture
def build(write, tmp_path):
    def make(**options):
        tree = tmp_path / "tree"
        return ensure_build("source", BuildOptions(False, tree, ("STATUS=7",), **options))

    return make


@pytest.fixture(scope="module")
def conda_forge():
    return ensure_conda_toolchain(offline=False)


@pytest.fixture
def system(conda_forge, monkeypatch, request):
    """Passes conda-forge's compiler and libraries off as the system's, with some changes."""

    def install(name, *flags, hidden="nothing"):
        lib = f"{conda_forge.prefix}/lib"
        words = [conda_forge.compiler, *flags, *(f"-I{each}" for each in conda_forge.include_dirs)]
        command = shlex.join([*words, f"-B{lib}", *conda_forge.search_flags])
        compiler = request.config.cache.mkdir("compilers") / name  # its path is in objects' keys
        hide = f"*lib{hidden}.so|*libhdf5_serial*) echo absent"
        compiler.write_text(f'#!/bin/sh\ncase $1 in {hide};; *) exec {command} "$@";; esac\n')
        compiler.chmod(0o755)
        monkeypatch.setenv("CXX", str(compiler))
        monkeypatch.setenv("PATH", f"{conda_forge.prefix}/bin{os.pathsep}{os.environ['PATH']}")
        return Path(conda_forge.python)

    return install


@pytest.fixture
def no_compiler(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)


def test_with_no_compiler_every_sound_tool_is_built(no_compiler, write, build, capsys):
    write({f"tools/{name}.cpp": f"// Python.h\n{code}" for name, code in TOOLS.items()})
    built = build()
    assert built.toolchain == "conda-forge (g++ 9.5.0, Boost 1.72, protobuf 3.12.4)"
    assert subprocess.run([built.tool]).returncode == 7
    assert subprocess.run([built.tool.parent / "extra/sound.bin"]).returncode == 8
    told = capsys.readouterr().err
    assert "The system toolchain lacks g++" in told
    assert "without build/tools/misspelt: tools/misspelt.cpp:2:" in told
    assert "without build/tools/unlinked:" in told
    assert build() == built and capsys.readouterr().err == ""


def test_a_system_that_serves_is_used(system, build):
    """It has no boost_system, which Boost 1.89 removed."""
    assert build(python=system("sound", hidden="boost_system")).toolchain.startswith("system")


def test_a_header_that_only_conda_forge_has_is_taken_from_there(system, write, build, capsys):
    write({"python/caffe/_caffe.cpp": "#if SYSTEM\n#include <opencv2/absent.hpp>\n#endif"})
    assert build(python=system("lacking", "-DSYSTEM")).toolchain.startswith("conda-forge")
    assert "opencv2/absent.hpp: No such file" in capsys.readouterr().err


def test_what_cannot_serve_is_found_by_trying_it(system, write, build, tmp_path, monkeypatch):
    monkeypatch.setenv(ORIGIN_VARIABLE, "system")
    write({"newer/Python.h": "#include <absl/absent.h>"})
    with pytest.raises(CannotRun, match=r"system toolchain cannot compile .*probe.*absl/absent"):
        build(python=system("newer", f"-I{tmp_path}/tree/newer"))
    with pytest.raises(CannotRun, match=r"cannot look for headers .*-fbroken"):
        build(python=system("broken", "-fbroken"))


def test_only_the_missing_package_is_named(system):
    system("without-lmdb", hidden="lmdb")
    with pytest.raises(CannotRun, match=r"--no-install-recommends liblmdb-dev$"):
        find_system()


def test_missing_headers_are_named_before_compiling(no_compiler, write, build, capsys):
    write(
        {
            "python/caffe/_caffe.cpp": "#ifdef _WIN32\n#include <windows.h>\n#endif",
            "include/warp.hpp": "#if STATUS\n#include <warp_ctc.h>\n#endif",
            "src/caffe/a.cpp": '#include "warp.hpp"',
            "src/caffe/b.cpp": "#include <mpi.h>",
        }
    )
    with pytest.raises(CannotRun) as refused:
        build()
    assert all(name in str(refused.value) for name in ("warp.hpp:2:", "warp_ctc.h", "mpi.h"))
    assert "windows.h" not in str(refused.value)
    assert "Compiling" not in capsys.readouterr().err


def test_two_builds_at_once_make_one(no_compiler, write, tmp_path):
    command = [sys.executable, "-m", "caffe_faults", "build", "source", "--offline"]
    command += ["--source-tree", tmp_path / "tree", "--define", "STATUS=7"]
    ensure_conda_toolchain(offline=False)
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as other:
        (first, told), (second, told_too) = one.communicate(), other.communicate()
    assert (one.returncode, other.returncode, first) == (0, 0, second)
    assert (told + told_too).count("Building source") == 1


def test_no_network_gives_both_ways_on(no_compiler, build, empty_cache, dead_url, monkeypatch):
    monkeypatch.setenv(CHANNEL_VARIABLE, dead_url)
    with pytest.raises(CannotRun, match=r"(?s)Check the network.*apt-get install .* g\+\+"):
        build()
    assert not [*empty_cache.glob("builds/source*"), *empty_cache.glob("conda/toolchain*")]


def test_a_processor_with_no_packages_is_named(no_compiler, build, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with pytest.raises(CannotRun, match=r"(?s)this is glibc on riscv64.*apt-get install"):
        build()


def test_a_full_disk_is_not_blamed_on_the_sources(conda_forge):
    command = ["/bin/sh", "-c", '"$0" -E -xc - >/dev/full', conda_forge.compiler]
    with pytest.raises(CannotRun, match=r"No space left on device. Make room"):
        run("compile a.cpp", command, stdin="int a;")


def test_an_unknown_choice_is_refused(build, monkeypatch):
    monkeypatch.setenv(ORIGIN_VARIABLE, "conda")
    with pytest.raises(CannotRun, match="Give system or conda-forge"):
        build()
