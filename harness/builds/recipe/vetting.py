"""Finds in seconds what would otherwise stop a build minutes in."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .commands import CommandFailed, run
from .failure import first_errors, unfit
from .flavour import Flavour
from .interpreter import SYSTEM_PYTHON
from .linking import Linker
from .objects import Unit, compile_unit
from .sources import Sources
from .toolchain import Toolchain, absent_headers
from .units import Planner

_FOLDER = "build/probe"
_SAMPLES = Path(__file__).parent / "probe"


def expect_it_to_serve(planner: Planner, linker: Linker, tree: Path) -> None:
    """Builds and runs a program that uses each library as Caffe does, and gives nvcc a kernel."""
    toolchain = planner.toolchain
    probes = {} if toolchain.prefix else {"probe.cpp": Flavour("probe")}
    probes |= {"probe.cu": planner.flavour} if planner.flavour.cuda_compiler else {}
    shutil.copytree(_SAMPLES, tree / _FOLDER, copy_function=shutil.copyfile)
    (tree / _FOLDER).chmod(0o755)  # an installation may be read-only
    try:
        run("run protoc", [toolchain.protoc, "--cpp_out=.", "probe.proto"], tree / _FOLDER)
        sources = planner.sources.copy()
        sources.add_folder(tree / _FOLDER, _FOLDER)
        for name, flavour in probes.items():
            unit = replace(planner, sources=sources, flavour=flavour).unit(f"{_FOLDER}/{name}")
            compile_unit(unit, tree)
            linker.link_program(f"{_FOLDER}/probe", [unit])
            run("run a small program", [tree / _FOLDER / "probe"], tree)
    except CommandFailed as failure:
        raise unfit(toolchain.origin, failure) from failure
    shutil.rmtree(tree / _FOLDER)


def expect_protobuf_to_import(tree: Path) -> None:
    """Python's protobuf refuses the code of a protoc that is much older or newer."""
    script = "import sys; sys.path.append('caffe/proto'); import caffe_pb2"
    try:
        run("import caffe_pb2.py", [SYSTEM_PYTHON, "-BEs", "-c", script], tree / "python")
    except CommandFailed as failure:
        raise unfit("system", failure) from failure


def expect_headers(
    units: Sequence[Unit], sources: Sources, toolchain: Toolchain, tree: Path
) -> None:
    """Only the preprocessor knows which #include lines are switched on, but it is slow.

    So it reads one unit for each file that names an absent header.
    """
    pending = [unit for unit in units if not unit.object.exists()]
    if not pending:
        return
    named = {path: sources.outside_names(path) for unit in pending for path in unit.inputs}
    searched = {word: None for unit in pending for word in unit.command if word.startswith("-I")}
    command = [toolchain.compiler, *searched]
    absent = absent_headers(command, sorted(set().union(*named.values())), tree)
    missing: set[str] = set()
    failures = []
    for unit in pending:
        suspects = {name for path in unit.inputs for name in named.pop(path, ()) if name in absent}
        try:
            if suspects - missing:
                run(f"compile {unit.source}", [*unit.command, "-M", unit.source], tree)
        except CommandFailed as failure:
            errors = "".join(first_errors(failure.output))
            if found := {name for name in suspects - missing if name in errors}:
                missing |= found
                failures.append(failure)
    if failures:
        raise CommandFailed(failures[0].job, "".join(failure.output for failure in failures))
