"""What lets a Caffe of 2015 to 2018 compile with today's compiler and libraries.

Most of it is headers (compat/). None of it changes behaviour or moves a line, since a fault's
symptom may name the line of a check. Each part is harmless to a tree that does not need it.
"""

import re
import threading
from pathlib import Path

from .sources import VENDORED, Sources

HEADERS = Path(__file__).parent / "compat"
# For old code that g++ now refuses by default. `remedy` answers the last.
FLAGS = ("-fpermissive", "-Wno-narrowing", "-Werror=return-type")

_MISSING_RETURN = re.compile(r"-Werror[=,](?:-W)?return-type")
_POINTER_AND_ZERO = re.compile(
    r"^([^/\n:][^\n:]*):(\d+):(\d+): error: ordered comparison of pointer with integer zero", re.M
)
# Each header, and the text that calls for it.
FORCED = {
    "opencv_names.hpp": re.compile(rb'#[ \t]*include[ \t]*["<]opencv2?/'),
    "cudnn_algorithms.hpp": re.compile(rb"cudnnGetConvolution\w+Algorithm\b"),
    "own_half.hpp": re.compile(rb"half2?\s*:\s*public\s+__half"),
}
_OPENCV_3 = re.compile(r"\b(CV_VERSION_MAJOR|CV_MAJOR_VERSION)([ \t]*)==([ \t]*3)\b")
_IMPORTS_NUMPY_LAST = re.compile(
    r"BOOST_PYTHON_MODULE\(\w+\)\s*\{(?!\s*import_array)(?=.*\bimport_array)", re.DOTALL
)


def forced_headers(text: bytes) -> list[str]:
    """For a file that, with all that it includes, has this text."""
    return [header for header, use in FORCED.items() if use.search(text)]


def apply(text: str, protobuf_version: tuple[int, ...]) -> str:
    """The edits that no header can make."""
    # Written when the only other version was 2.
    text = _OPENCV_3.sub(r"\1\2>=\3", text)
    # Boost 1.89 asks for NumPy's array type while the module is still being defined.
    text = _IMPORTS_NUMPY_LAST.sub(r"\g<0> import_array1();", text)
    # The second argument was required until protobuf 3.6, which ignored it, and is now gone.
    if protobuf_version >= (3, 6):
        text = re.sub(r"(SetTotalBytesLimit\([^,;]+),([^;]*)(\)\s*;)", _first_argument, text)
    return text


def _first_argument(call: re.Match[str]) -> str:
    return call[1] + "\n" * call[2].count("\n") + call[3]


def set_own_cub_apart(sources: Sources) -> None:
    """From CUDA 11 the toolkit has a CUB too. Thrust needs that one, and the tree needs its own."""
    own = sources.matching(*(f"{folder}/cub/*" for folder in VENDORED))
    for path in own:
        sources.files[path.replace("/cub/", "/own_cub/", 1)] = sources.files.pop(path)
    if own:
        sources.translate(lambda _, text: re.sub(r'(include[ \t]*["<])cub/', r"\1own_cub/", text))


def remedy(errors: str, tree: Path) -> tuple[str, ...] | None:
    """For what only the compiler can recognise: mends our copy, or gives flags for another try."""
    places = {(path, int(n), int(column)) for path, n, column in _POINTER_AND_ZERO.findall(errors)}
    for path, number, column in sorted(places, reverse=True):
        _compare_with_null(tree / path, number, column)
    # A function that ends without its `return` was harmless. The optimiser now lets it run on
    # into the next function.
    if _MISSING_RETURN.search(errors):
        return ("-w", "-O0")
    return () if places else None


def _compare_with_null(path: Path, number: int, column: int) -> None:
    """`pointer > 0` meant a comparison with the null pointer."""
    lines = path.read_bytes().split(b"\n")
    if b"#line 1" in lines:  # after a flavour's preamble
        number += lines.index(b"#line 1") + 1
    line = lines[number - 1].expandtabs(8)  # as the compiler counts columns
    mended = re.sub(rb"^([<>]=?\s*)(?:0|NULL)\b", rb"\1(void*)0", line[column - 1 :])
    lines[number - 1] = line[: column - 1] + mended
    partial = path.with_name(f"{path.name}.{threading.get_ident()}")  # others may be reading it
    partial.write_bytes(b"\n".join(lines))
    partial.replace(path)
