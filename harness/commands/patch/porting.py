"""The changes that let a tree's own Makefile or CMake build on today's systems.

The changes to its code are those that a managed build makes in its private copy.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...builds.python2 import python_2_line
from ...builds.recipe import portability, pycaffe
from ...builds.recipe.libraries import library_names
from .code import spliced
from .draft import TreeDraft
from .returns import with_returns

_HEADERS = "include/caffe/compat"
_CODE = ("*.h", "*.hpp", "*.cuh", "*.cpp", "*.cc", "*.cu")
_CMAKE = ("*CMakeLists.txt", "*.cmake")
_MAKE = ("Makefile*",)
_TODAYS_PROTOBUF = (3, 21)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.M)

# What each is for, the files, a pattern and its replacement.
_BUILD_EDITS = [
    (
        "use the system's compiler, and not one named by its version",
        _CMAKE,
        r'(?im)^[ \t]*set\s*\(\s*\w+_COMPILER\s[^)\n]*(?:gcc|g\+\+)-\d[\d.]*"?\s*\).*\n',
        "",
    ),
    (
        "use the system's compiler, and not one named by its version",
        _MAKE,
        r"(?m)^([ \t]*(?:CUSTOM_)?C(?:XX|C)\s*[:?]?=\s*\S*(?:gcc|g\+\+))-\d[\d.]*",
        r"\1",
    ),
    ("compile as C++14", (*_CMAKE, *_MAKE), r"(-std=(?:c|gnu)\+\+)(?:98|03|0x|11)\b", r"\g<1>14"),
    (
        "let CMake 4 read it",
        _CMAKE,
        r"(?i)(cmake_minimum_required\s*\(\s*VERSION\s+)(?:2\.\d+|3\.[0-4])\b[.\d]*",
        r"\g<1>3.5",
    ),
    (
        "do without boost_system, which Boost 1.89 dropped",
        _CMAKE,
        r"(find_package\s*\(\s*Boost\b[^)]*COMPONENTS\b[^)]*?)\s+system\b",
        r"\1",
    ),
    ("find Boost.Python by its present name", _CMAKE, r"(?i)(python)-py(\$\{boost_py)", r"\1\2"),
    (
        "compile for the GPUs that this nvcc knows",
        _CMAKE,
        r"(?m)(?<!archs\(\)\n)(?<!archs\(\)\r\n)^(caffe_select_nvcc_arch_flags\(.*?(\r?\n))",
        r"compat_known_gpu_archs()\2\1",
    ),
    (
        "read the version of cuDNN 8 and later",
        _CMAKE,
        r"(?m)^([ \t]*)file\(READ (\$\{CUDNN_INCLUDE\})/cudnn\.h (\w+)\)(\r?\n)",
        r"\1file(GLOB cudnn_headers \2/cudnn.h \2/cudnn_version.h)\4"
        r"\1list(GET cudnn_headers -1 cudnn_header)\4\1file(READ ${cudnn_header} \3)\4",
    ),
]
_PYTHON_3 = ("build pycaffe for Python 3", _CMAKE, r'(set\(python_version )"2"', r'\1"3"')
# A build file, our file for it, the line that includes ours, and the line that this goes before.
_SETTINGS = [
    ("Makefile", "compat.mk", "include compat.mk", r"^.*\$\(foreach \w+,\s*\$\(INCLUDE_DIRS\)"),
    (
        "CMakeLists.txt",
        "cmake/compat.cmake",
        "include(cmake/compat.cmake)",
        r"(?i)^include\(\S*Dependencies\.cmake",
    ),
]


@dataclass
class PortChange:
    status: Literal["changed", "not-placed"]
    what: str
    files: list[str]


def port(draft: TreeDraft) -> list[PortChange]:
    is_python_2 = bool(python_2_line(draft.tree / "python" / "caffe"))
    changes = [*_port_code(draft), *_add_settings(draft, "2" if is_python_2 else "3")]
    for what, files, old, new in [*_BUILD_EDITS, *([] if is_python_2 else [_PYTHON_3])]:
        if "compat_" not in new or draft.has("cmake/compat.cmake"):
            changes.append(_substituted(draft, what, files, old, new))
    if is_python_2 and any(change.files for change in changes):
        changes.append(PortChange("not-placed", "pycaffe still needs Python 2", ["python/caffe"]))
    return [change for change in changes if change.files]


def _port_code(draft: TreeDraft) -> Iterator[PortChange]:
    yield _rewritten(
        draft,
        "call protobuf, start NumPy and test OpenCV's version as they now need",
        _CODE,
        lambda _, text: portability.apply(text, _TODAYS_PROTOBUF),
    )
    yield _rewritten(draft, "add missing returns", _CODE, with_returns)
    yield _rewritten(draft, "include what libraries have dropped", _CODE, _with_headers)

    files = {p: draft[p].encode(errors="surrogateescape") for p in draft.matching("python/*.py")}
    mended = pycaffe.mended(files, "python/caffe/")
    yield _rewritten(
        draft,
        "run pycaffe's helpers with today's NumPy and scikit-image",
        ("python/*.py",),
        lambda path, _: mended.get(path, files[path]).decode(errors="surrogateescape"),
    )

    wanted = {"standard_library.hpp", *_included(draft)}
    if any(name.startswith("opencv/") for name in wanted):
        wanted.add("opencv2/opencv.hpp")
    added = []
    for file in sorted(portability.HEADERS.rglob("*.h*")):
        name = file.relative_to(portability.HEADERS).as_posix()
        path = f"{_HEADERS}/{name}"
        if wanted & {name, f"caffe/compat/{name}"} and not draft.has(path):
            draft.edited[path] = file.read_text()
            added.append(path)
    yield PortChange("changed", "add headers for what compilers and libraries have dropped", added)


def _with_headers(_: str, text: str) -> str:
    """A header that an #include calls for goes before it, so that it has the same conditions."""
    for header in portability.forced_headers(text.encode(errors="surrogateescape")):
        if header in text:
            continue
        calls = [
            line.start()
            for line in _INCLUDE.finditer(text)
            if header in portability.forced_headers(line[0].encode(errors="surrogateescape"))
        ]
        first = _INCLUDE.search(text)
        starts = [
            at
            for at, before in zip(calls, [None, *calls], strict=False)
            if _apart(text, before, at)
        ]
        for at in reversed(starts or [first.start() if first else 0]):
            text = spliced(text, (at, at), f'#include "caffe/compat/{header}"\n')
    return text


def _apart(text: str, before: int | None, at: int) -> bool:
    return before is None or bool(re.search(r"#\s*(?:el|endif)", text[before:at]))


def _add_settings(draft: TreeDraft, python: str) -> Iterator[PortChange]:
    libraries = {name for header in _included(draft) for name in library_names(header)}
    values = {
        "FLAGS": " ".join(portability.FLAGS),
        "HEADERS": _HEADERS,
        "OPENCV_MODULES": " ".join(sorted(name for name in libraries if "opencv_" in name)),
        "PYTHON": python,
    }
    what = "add compiler flags, and find the libraries where they now are"
    for file, ours, line, anchor in _SETTINGS:
        if not draft.has(file) or line in draft[file]:
            continue
        found = re.search(anchor, draft[file], re.M)
        if not found or draft.has(ours):
            yield PortChange("not-placed", what, [file])
            continue
        draft.edited[file] = spliced(draft[file], (found.start(), found.start()), f"{line}\n")
        template = Path(__file__).with_name(Path(ours).name).read_text()
        draft.edited[ours] = re.sub(r"@(\w+)@", lambda name: values[name[1]], template)
        yield PortChange("changed", what, [file, ours])


def _included(draft: TreeDraft) -> set[str]:
    return {name for path in _own(draft, _CODE) for name in _INCLUDE.findall(draft[path])}


def _own(draft: TreeDraft, files: tuple[str, ...]) -> list[str]:
    return [
        path for path in draft.matching(*files) if not re.search(r"\bcompat\b|gtest|gmock", path)
    ]


def _substituted(
    draft: TreeDraft, what: str, files: tuple[str, ...], old: str, new: str
) -> PortChange:
    return _rewritten(draft, what, files, lambda _, text: re.sub(old, new, text))


def _rewritten(
    draft: TreeDraft, what: str, files: tuple[str, ...], rewrite: Callable[[str, str], str]
) -> PortChange:
    texts = {path: rewrite(path, draft[path]) for path in _own(draft, files)}
    changed = {path: text for path, text in texts.items() if text != draft[path]}
    draft.edited |= changed
    return PortChange("changed", what, list(changed))
