"""From sources to a tree laid out like Make's: python/caffe, build/lib, build/tools."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from ...errors import CannotRun
from ..cache import cache_root, digest, ensure_folder
from ..installation import BuildOptions, Installation
from ..progress import announce
from ..python2 import python_2_line
from . import portability
from .commands import CommandFailed, run
from .debian_source import ensure_debian_source
from .failure import failed_build
from .flavour import Flavour, PythonKit
from .interpreter import SYSTEM_PYTHON, Interpreter, describe, supply_packages
from .libraries import included_libraries
from .objects import Unit, compile_missing
from .sources import PROTO, Sources, caffe_version
from .system import System, compiler_name, find_system, release
from .units import GENERATED, PRELUDE, PRELUDE_TEXT, Planner

_LIB = "build/lib"
LIBRARY = f"{_LIB}/libcaffe.so"
MODULE = "python/caffe/_caffe.so"
TOOL = "build/tools/caffe"


def source_tree(options: BuildOptions) -> Path:
    """The Caffe checkout that `options` builds. Debian's is shared: copy it before changing it."""
    return options.source_tree or ensure_debian_source(options)


def ensure_tree(flavour: Flavour, options: BuildOptions) -> Path:
    """The built tree. It is named by its inputs, so any change to them makes a new one."""
    flavour = replace(flavour, defines=(*flavour.defines, *options.defines))
    origin = source_tree(options)
    sources = Sources.of_caffe(origin)
    sources.translate(flavour.translate)
    sources.add_folder(portability.HEADERS, GENERATED)
    if flavour.overlay:
        sources.add_folder(flavour.overlay, "overlay")
    kit, version = _kit(flavour, options), caffe_version(origin)
    key = digest(
        sources.digest(sources.files),
        # The overlay counts by its content: where the harness is installed does not matter.
        repr(flavour).replace(repr(flavour.overlay), ""),
        repr(kit),
        version,
        compiler_name(),
        release(),
        *(module.read_bytes() for module in sorted(Path(__file__).parent.glob("*.py"))),
    )

    def fill(tree: Path) -> None:
        try:
            _build(tree, sources, version, flavour, kit, options.offline)
        except CommandFailed as failure:
            raise failed_build(failure, flavour, tree.with_name(f"{tree.name}.log")) from failure

    return ensure_folder(cache_root() / "builds" / f"{flavour.name}-{key}", fill)


def ensure_installation(flavour: Flavour, options: BuildOptions) -> Installation:
    tree = ensure_tree(flavour, options)
    python = _kit(flavour, options).executable
    return Installation(
        python=python,
        tool=tree / TOOL,
        env={
            "PYTHONPATH": str(tree / "python"),
            "PYTHONNOUSERSITE": "1",
            # The Python inside the tool finds its standard library by searching PATH.
            "PATH": str(python.parent),
        },
    )


def _kit(flavour: Flavour, options: BuildOptions) -> PythonKit:
    if flavour.python or not options.python:
        return flavour.python or PythonKit(SYSTEM_PYTHON)
    found = shutil.which(options.python.expanduser()) or shutil.which(options.python.absolute())
    if not found:
        raise CannotRun(f"--python {options.python} is not an executable.")
    return PythonKit(Path(found).absolute())


def _build(
    tree: Path, sources: Sources, version: str, flavour: Flavour, kit: PythonKit, offline: bool
) -> None:
    if kit.executable == SYSTEM_PYTHON and not SYSTEM_PYTHON.exists():
        find_system(["python3-dev", "libboost-python-dev"])
    python = describe(kit)
    system = find_system(python.missing_system_packages())
    announce(f"Building {flavour.name} (first use of these sources only)")

    sources.translate(lambda _, text: portability.apply(text, system.protoc_version))
    sources.files[PRELUDE] = PRELUDE_TEXT
    sources.write(tree)
    _generate_protobuf(tree, sources, system, kit)
    numpy_include = supply_packages(python, system.protoc_version, tree / "python", offline)

    python_dirs = [python.include, numpy_include, *filter(None, [kit.boost_include])]
    numpy_abi = (numpy_include / "numpy" / "_numpyconfig.h").read_text()
    planner = Planner(sources, flavour, system, version, tuple(map(str, python_dirs)), numpy_abi)
    products = {
        product: [planner.unit(source) for source in files]
        for product, files in _products(sources, flavour).items()
    }
    every_unit = list({unit: None for units in products.values() for unit in units})
    compile_missing(every_unit, tree, f"Compiling {flavour.name}")
    compiled = sources.closure((unit.source for unit in every_unit), ("include", "src"))
    extra = included_libraries(sources.included_names(compiled))
    system = replace(system, link_flags=(*system.link_flags, *map(str, extra)))
    _link(tree, products, flavour, system, python)
    if python.version >= (3, 0) and python_2_line(tree / "python" / "caffe"):
        return  # it may not import, and `run` says what to use instead
    # This also writes the byte code, which a read-only image could not do later.
    run("import caffe", [kit.executable, "-E", "-s", "-c", "import caffe"], tree / "python")


def _generate_protobuf(tree: Path, sources: Sources, system: System, kit: PythonKit) -> None:
    cpp, package = f"{GENERATED}/caffe/proto", "python/caffe/proto"
    for protoc, language, folder in (
        (system.protoc, "cpp", cpp),
        (kit.protoc or system.protoc, "python", package),
    ):
        (tree / folder).mkdir(parents=True, exist_ok=True)
        command = [protoc, f"-I{os.path.dirname(PROTO)}", f"--{language}_out={folder}", PROTO]
        run(f"compile {PROTO}", command, tree)
    (tree / package / "__init__.py").touch()
    for name in ("caffe.pb.h", "caffe.pb.cc"):
        sources.files[f"{cpp}/{name}"] = (tree / cpp / name).read_bytes()


def _products(sources: Sources, flavour: Flavour) -> dict[str, list[str]]:
    """The source files of each thing to link, in the order of linking."""
    endings = ("cpp", "cc", "cu") if flavour.gpu else ("cpp", "cc")
    library = sources.matching(*(f"src/caffe/*.{ending}" for ending in endings))
    return {
        **{f"{_LIB}/{name}": sources.matching(*files) for name, files in flavour.libraries.items()},
        LIBRARY: [
            f"{GENERATED}/caffe/proto/caffe.pb.cc",
            *(path for path in library if not path.startswith("src/caffe/test/")),
        ],
        MODULE: ["python/caffe/_caffe.cpp"],
        TOOL: ["tools/caffe.cpp"],
    }


def _link(
    tree: Path,
    products: dict[str, list[Unit]],
    flavour: Flavour,
    system: System,
    python: Interpreter,
) -> None:
    lib = tree / _LIB
    lib.mkdir(parents=True)
    embedded = [python.library, *python.kit.own_libraries]
    # Linked in by name, so that their neighbours (an environment's libstdc++, say) stay unseen.
    for library in filter(None, (*embedded, python.boost_library)):
        for name in library.parent.glob(f"{library.name}*"):
            (lib / name.name).symlink_to(name)
    libraries = [*flavour.link_flags, *system.link_flags, str(python.boost_library), "-pthread"]

    for product, units in products.items():
        folder = (tree / product).parent
        folder.mkdir(parents=True, exist_ok=True)
        command = [system.compiler, "-o", product, *(str(unit.object) for unit in units)]
        command += [f"-Wl,-rpath,$ORIGIN/{os.path.relpath(lib, folder)}"]
        if folder == lib:
            command += ["-shared", f"-Wl,-soname,{Path(product).name}"]
        elif product == MODULE:
            command += ["-shared"]
        else:  # The tool is its own interpreter, for Python layers.
            command += ["-Wl,--no-as-needed", *map(str, embedded)]
        run(f"link {product}", [*command, "-Wl,--as-needed", *libraries], tree)
        if folder == lib:
            libraries.insert(0, product)
