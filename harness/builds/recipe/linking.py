"""Links a tree's libraries, its Python module and its programs."""

import os
from collections.abc import Sequence
from pathlib import Path

from .commands import run
from .flavour import Flavour
from .interpreter import Interpreter
from .objects import Unit
from .toolchain import Toolchain

LIB = "build/lib"


class Linker:
    def __init__(
        self, tree: Path, flavour: Flavour, toolchain: Toolchain, python: Interpreter
    ) -> None:
        self._tree, self._compiler = tree, toolchain.compiler
        self._embedded = [python.library, *python.kit.own_libraries]
        self._libraries_resolve = False
        # Those that are not called are dropped.
        self.libraries = [*toolchain.link_flags, *flavour.link_flags, str(python.boost_library)]
        if toolchain.prefix and flavour.cuda_compiler:
            # NVIDIA's libraries need a newer glibc than the sysroot's, and get the system's.
            self.libraries.append("-Wl,--allow-shlib-undefined")
        (tree / LIB).mkdir(parents=True)
        # Linked in by name, so that their neighbours (an environment's libstdc++, say) stay unseen.
        for library in filter(None, (*self._embedded, python.boost_library)):
            for name in library.parent.glob(f"{library.name}*"):
                (tree / LIB / name.name).symlink_to(name)

    def link_library(self, product: str, units: Sequence[Unit]) -> None:
        """What is linked afterwards may call it."""
        self._link(product, units, "-shared", f"-Wl,-soname,{Path(product).name}")
        self.libraries.insert(0, product)
        self._libraries_resolve = False

    def link_module(self, product: str, units: Sequence[Unit]) -> None:
        self._link(product, units, "-shared")

    def link_program(self, product: str, units: Sequence[Unit]) -> None:
        """A program is its own interpreter, for Python layers."""
        # Looking for libcaffe's undefined symbols is most of a link, so only the first does it.
        quick = ["-Wl,--allow-shlib-undefined"] * self._libraries_resolve
        self._link(product, units, *quick, "-Wl,--no-as-needed", *map(str, self._embedded))
        self._libraries_resolve = True

    def _link(self, product: str, units: Sequence[Unit], *flags: str) -> None:
        (self._tree / product).parent.mkdir(parents=True, exist_ok=True)
        command = [self._compiler, "-o", product, *(str(unit.object) for unit in units)]
        # The old kind of path comes before LD_LIBRARY_PATH, where another libcaffe may be.
        own = os.path.relpath(LIB, os.path.dirname(product))
        command += [f"-Wl,--disable-new-dtags,-rpath,$ORIGIN/{own}", *flags]
        command += ["-Wl,--as-needed", *self.libraries, "-pthread"]
        run(f"link {product}", command, self._tree)
