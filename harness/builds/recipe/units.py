"""How each source file is compiled."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from ..cache import cache_root, digest
from . import portability
from .flavour import Flavour
from .objects import Unit
from .sources import VENDORED, Sources
from .toolchain import Toolchain

GENERATED = "build/src"
PRELUDE = f"{GENERATED}/prelude.hpp"
# Nearly every file includes these, and parsing them is most of its compile time.
PRELUDE_TEXT = b"""\
#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>
#include "standard_library.hpp"
#include <boost/shared_ptr.hpp>
#include <gflags/gflags.h>
#include <glog/logging.h>
#include "caffe/proto/caffe.pb.h"
"""
# As in Caffe's release build. Without NDEBUG, its DCHECKs would change some symptoms.
_DEFINES = ("NDEBUG", "USE_HDF5", "USE_LEVELDB", "USE_LMDB", "USE_OPENCV", "WITH_PYTHON_LAYER")
# The arithmetic is in BLAS, so higher optimisation would only lengthen the build.
_FLAGS = ("-std=gnu++14", "-O1", "-fPIC", "-pthread", "-pipe", *portability.FLAGS)
_USES_VERSION = re.compile(rb"CAFFE_VERSION")
_USES_PYTHON = re.compile(rb"Python\.h|boost/python")
_USES_THRUST = re.compile(rb'#[ \t]*include[ \t]*["<]thrust/')
_USES_CUDNN = re.compile(rb"\b(?:USE_CUDNN\b|cudnn[A-Z:]|CUDNN_)")
# Through such a block, every file of Caffe's includes cuDNN's helpers, and few of them use any.
_INCLUDES_ONLY = re.compile(rb"#ifdef USE_CUDNN.*\n(?:#include.*\n)+#endif")
_CUDNN_HELPERS = "include/caffe/util/cudnn.hpp"


def prelude_text(sources: Sources) -> bytes:
    """Some forks give every file Boost's threads, which take as long to parse as all the rest."""
    threads = b"#include <boost/thread.hpp>\n"
    everywhere = threads in sources.files.get("include/caffe/common.hpp", b"")
    return PRELUDE_TEXT + (threads if everywhere else b"")


@lru_cache(maxsize=2048)  # every unit includes caffe.pb.h, which has megabytes
def _uses_in(content: bytes) -> set[re.Pattern[bytes]]:
    sought = (_USES_VERSION, _USES_PYTHON, _USES_THRUST, *portability.FORCED.values())
    return {use for use in sought if use.search(content)}


@cache
def _downloads(root: Path) -> re.Pattern[str]:
    """An interpreter gives its folders by their real paths."""
    areas = (root / area for area in ("conda", "wheels"))
    places = (re.escape(str(path)) for area in areas for path in (area, area.resolve()))
    return re.compile(f"(?:{'|'.join(places)})/[^/]+")


@dataclass(frozen=True)
class Planner:
    sources: Sources
    flavour: Flavour
    toolchain: Toolchain
    caffe_version: str
    python_include_dirs: tuple[str, ...]
    python_versions: str

    def unit(self, source: str) -> Unit:
        flavour, toolchain = self.flavour, self.toolchain
        vendored = [folder for folder in VENDORED if self.sources.matching(f"{folder}/*")]
        own_dirs = (*flavour.include_dirs, GENERATED, "include", "src")
        include_dirs = (*own_dirs, *vendored)
        inputs = self.sources.closure([source], include_dirs)
        uses = set().union(*(_uses_in(self.sources.files[path]) for path in inputs))
        defines = [*_DEFINES, *flavour.defines, *([] if flavour.gpu else ["CPU_ONLY"])]
        externals = [toolchain.versions, flavour.externals]
        search = [*own_dirs, *toolchain.include_dirs]

        # Only the few files that need these get them, so that the rest are shared among builds.
        if _USES_VERSION in uses:
            defines.append(f"CAFFE_VERSION={self.caffe_version}")
        uses_python = _USES_PYTHON in uses
        if uses_python:
            # An interpreter may bring another Boost, which must come before the toolchain's.
            place = len(own_dirs) if toolchain.prefix else len(search)
            search[place:place] = self.python_include_dirs
            externals.append(self.python_versions)

        if flavour.cudnn and self._uses_cudnn(inputs):
            defines.append("USE_CUDNN")
            search = [*flavour.cudnn.include_dirs, *search]
            externals.append(flavour.cudnn.version)
            inputs |= self.sources.closure(inputs, flavour.cudnn.include_dirs)

        prelude = None
        is_cuda = source.endswith(".cu")
        # Only nvcc knows where its toolkit keeps Thrust, and which C++ that needs.
        if flavour.cuda_compiler and (is_cuda or _USES_THRUST in uses):
            command = [*flavour.cuda_compiler, f"-ccbin={toolchain.compiler}"]
            command += [] if is_cuda else ["-x", "cu"]
            search += vendored
        else:
            command = [toolchain.compiler, *_FLAGS, "-xc++"]
            # Or g++ may put off a read until its value is used, and hide a stray one.
            command += ["-fno-tree-sink"] * (is_cuda and "Clang" not in toolchain.versions)
            # Last of all: a copy of a system library's headers would not match that library.
            command += [f"-idirafter{folder}" for folder in vendored]
            # Python.h must come first.
            if source.startswith(("src/caffe/", "tools/")) and not uses_python:
                prelude = PRELUDE
                command.append(f"-include{PRELUDE}")
                inputs |= self.sources.closure([PRELUDE], include_dirs)
        for header in (name for name, use in portability.FORCED.items() if use in uses):
            command += ["-include", header]
            inputs |= self.sources.closure([f"{GENERATED}/{header}"], include_dirs)
        command += [f"-D{define}" for define in defines] + [f"-I{folder}" for folder in search]
        # A toolkit counts by its version, not by where it is, so objects survive its move.
        toolkit_dirs = flavour.include_dirs + (flavour.cudnn.include_dirs if flavour.cudnn else ())
        places = [f"-I{folder}" for folder in toolkit_dirs if folder.startswith("/")]
        places += flavour.cuda_compiler[:1]
        settings = [word for word in command if word not in places]
        if toolchain.prefix:  # nor does the cache's place count, so objects serve in any cache
            settings = [_downloads(cache_root()).sub("", word) for word in settings]
        key = digest(source, self.sources.digest(inputs), *settings, *externals)
        return Unit(source, tuple(command), key, prelude, frozenset(inputs))

    def _uses_cudnn(self, inputs: set[str]) -> bool:
        texts = (self.sources.files[path] for path in inputs - {_CUDNN_HELPERS})
        mentions = (text for text in texts if b"CUDNN" in text or b"cudnn" in text)
        return any(_USES_CUDNN.search(_INCLUDES_ONLY.sub(b"", text)) for text in mentions)
