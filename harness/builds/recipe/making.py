"""The steps of one build with one toolchain: generate, vet, compile, link and import."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ...machine.limits import core_count
from ..progress import announce
from ..python2 import python_2_line
from . import portability
from .commands import CommandFailed, run
from .failure import first_errors
from .flavour import Flavour, PythonKit
from .interpreter import SYSTEM_PYTHON, choose_interpreter, supply_packages
from .libraries import included_libraries
from .linking import LIB, Linker
from .objects import Unit, compile_missing
from .sources import PROTO, Sources
from .toolchain import Toolchain
from .units import GENERATED, PRELUDE, Planner, prelude_text
from .vetting import expect_headers, expect_it_to_serve, expect_protobuf_to_import

LIBRARY = f"{LIB}/libcaffe.so"
MODULE = "python/caffe/_caffe.so"
TOOL = "build/tools/caffe"


def make(
    tree: Path,
    sources: Sources,
    version: str,
    flavour: Flavour,
    toolchain: Toolchain,
    offline: bool,
) -> None:
    python = choose_interpreter(flavour.python, toolchain, offline)
    kit, protobuf = python.kit, tuple(toolchain.protoc_version)
    sources.translate(lambda _, text: portability.apply(text, protobuf))
    if flavour.cuda_compiler:
        portability.set_own_cub_apart(sources)
    sources.files[PRELUDE] = prelude_text(sources)
    sources.write(tree)
    linker = Linker(tree, flavour, toolchain, python)
    boost = [str(kit.boost_include)] if kit.boost_include else []
    planner = Planner(sources, flavour, toolchain, version, (str(python.include), *boost), "")
    expect_it_to_serve(planner, linker, tree)

    _generate_protobuf(tree, sources, toolchain, kit)
    numpy = supply_packages(python, protobuf, tree / "python", offline)
    if kit.executable == SYSTEM_PYTHON:
        expect_protobuf_to_import(tree)
    planner = replace(
        planner,
        python_include_dirs=(str(python.include), str(numpy), *boost),
        python_versions=(numpy / "numpy" / "_numpyconfig.h").read_text(),
    )
    needed = {
        product: [planner.unit(source) for source in files]
        for product, files in _products(sources, flavour).items()
    }
    tools = {
        f"build/{source.removesuffix('.cpp')}": planner.unit(source)
        for source in sources.matching("tools/*.cpp")
        if source != "tools/caffe.cpp"
    }
    units = list({unit: None for each in needed.values() for unit in each})
    expect_headers(units, sources, toolchain, tree)
    if flavour.remark:
        announce(flavour.remark)
    announce(f"Building {flavour.name} with the toolchain of {toolchain.description}")
    failures = compile_missing(units, tree, f"Compiling {flavour.name}", [*tools.values()])

    compiled = (unit.source for unit in (*units, *tools.values()))
    headers = sources.included_names(sources.closure(compiled, ("include", "src")))
    linker.libraries += map(str, included_libraries(headers, toolchain))
    for product in (product for product in needed if product.startswith(LIB)):
        linker.link_library(product, needed[product])
    linker.link_module(MODULE, needed[MODULE])
    linker.link_program(TOOL, needed[TOOL])
    _link_tools(tree, linker, tools, failures)
    replace(toolchain, python=str(kit.executable)).record_in(tree)
    if python.version >= (3, 0) and python_2_line(tree / "python" / "caffe"):
        return  # it may not import, and `run` says what to use instead
    # This also writes the byte code, which a read-only image could not do later.
    run("import caffe", [kit.executable, "-E", "-s", "-c", "import caffe"], tree / "python")


def _generate_protobuf(tree: Path, sources: Sources, toolchain: Toolchain, kit: PythonKit) -> None:
    cpp, package = f"{GENERATED}/caffe/proto", "python/caffe/proto"
    for protoc, language, folder in (
        (toolchain.protoc, "cpp", cpp),
        (kit.protoc or toolchain.protoc, "python", package),
    ):
        (tree / folder).mkdir(parents=True, exist_ok=True)
        command = [protoc, f"-I{os.path.dirname(PROTO)}", f"--{language}_out={folder}", PROTO]
        run(f"compile {PROTO}", command, tree)
    (tree / package / "__init__.py").touch()
    for name in ("caffe.pb.h", "caffe.pb.cc"):
        sources.files[f"{cpp}/{name}"] = (tree / cpp / name).read_bytes()


def _products(sources: Sources, flavour: Flavour) -> dict[str, list[str]]:
    """The source files of each thing that a build must have, in the order of linking."""
    endings = ("cpp", "cc", "cu") if flavour.gpu else ("cpp", "cc")
    library = sources.matching(*(f"src/caffe/*.{ending}" for ending in endings))
    return {
        **{f"{LIB}/{name}": sources.matching(*files) for name, files in flavour.libraries.items()},
        LIBRARY: [
            f"{GENERATED}/caffe/proto/caffe.pb.cc",
            *(path for path in library if not path.startswith("src/caffe/test/")),
        ],
        MODULE: ["python/caffe/_caffe.cpp"],
        TOOL: ["tools/caffe.cpp"],
    }


def _link_tools(
    tree: Path, linker: Linker, tools: Mapping[str, Unit], failures: dict[Unit, CommandFailed]
) -> None:
    """Caffe is of use without any one of these, so one that fails is only named."""

    def link(product: str, unit: Unit) -> None:
        try:
            if unit not in failures:
                linker.link_program(product, [unit])
        except CommandFailed as failure:
            failures[unit] = failure

    with ThreadPoolExecutor(core_count()) as pool:
        list(pool.map(link, tools, tools.values()))
    for product in (TOOL, *tools):
        if failure := failures.get(tools[product]) if product in tools else None:
            log = tree / f"{product}.log"
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_text(failure.output)
            announce(f"Built without {product}: {first_errors(failure.output)[0]} (see {log})")
        else:  # Make gives each tool both names, and scripts use either.
            (tree / f"{product}.bin").symlink_to(Path(product).name)
