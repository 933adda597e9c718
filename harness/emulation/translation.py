"""Rewrites CUDA C++ as the plain C++ that the emulated runtime's headers accept.

Nothing moves to another line, so Caffe's log names the same lines as in a real CUDA build.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..errors import CannotRun

# An undeclared name that stands in for inline PTX, so that only code in use is refused.
INLINE_PTX = "emulated_cuda_inline_ptx"

_HEADERS = Path(__file__).parent / "native" / "include"
_CUDA_NAME = re.compile(r"(?:cuda[A-Z]|cublas[A-Z]|CUDA_R_|CUBLAS_|__)\w+")
# Only the tree is told that this is nvcc: Boost and the like would answer with more of CUDA.
_ASKS_FOR_NVCC = re.compile(r"(def\s+|defined\s*\(?\s*)?\b__CUDACC__\b")
_IN_CU_FILES = "EMULATED_CUDA_KERNEL"
_CUDA_MARKS = ("<<<", "<< <", "__shared__", "__global__")
# Visual Studio puts spaces in them, and nvcc does not mind.
_OPENING, _CLOSING = re.compile("< ?< ?<"), re.compile("> ?> ?>")
_END_OF_CALL = re.compile(r"\)")
_KERNEL_BODY = re.compile(r"\b__global__\b(?:[^;{}#]|##)*\)\s*\{")
_NOT_CODE = re.compile(
    r"""
      //(?:\\\n|[^\n])* | /\*.*?\*/
    | R"(?P<fence>[^(\s]*)\(.*?\)(?P=fence)"
    | "(?:\\.|[^"\\\n])*"
    | (?<![0-9A-Fa-f])'(?:\\.|[^'\\\n])*'
    | \\(?=\r?\n)
    """,
    re.VERBOSE | re.DOTALL,
)
_KERNEL_NAME_REVERSED = re.compile(r"\w+(?:\s*(?:::|\#\#)\s*(?!nruter\b|esle\b)\w+)*(?:::)?")
_DYNAMIC_SHARED = re.compile(
    r"\bextern\s+__shared__\s+(?:__align__\s*\([^;]*?\)\s+)?(?P<type>[^;()]+?)\s*"
    r"\b(?P<name>\w+(?:\s*##\s*\w+)*)\s*\[\s*\]"
)
_ASSEMBLY = re.compile(r"\b(?:asm|__asm__)\s*(?:volatile|__volatile__)?\s*\(")


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


class _Unreadable(Exception):
    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position = position


def translate(name: str, source: str) -> str:
    """Rewrite the CUDA-only syntax in the file called `name`, and include what it needs."""
    names = set(_CUDA_NAME.findall(source))
    headers = ["emulated_cuda/device_code.h"] if name.endswith(".cu") else []
    headers += [header for header, declared in _on_demand().items() if declared & names]
    if "__CUDACC__" in names:
        source = _ASKS_FOR_NVCC.sub(lambda use: (use[1] or "defined ") + _IN_CU_FILES, source)
    source = _plain_syntax(name, source)
    includes = "".join(f"#include <{header}>\n" for header in headers)
    return includes + "#line 1\n" + source.removeprefix("\ufeff") if headers else source


@cache
def _on_demand() -> dict[str, set[str]]:
    """Headers that only their users get, so that a new call recompiles no other file."""

    def names(*headers: Path) -> set[str]:
        return {name for header in headers for name in _CUDA_NAME.findall(header.read_text())}

    usual = names(*_HEADERS.glob("*.h"))
    return {
        f"on_demand/{header.name}": names(header) - usual
        for header in sorted(_HEADERS.glob("on_demand/*.h"))
    }


def _plain_syntax(name: str, source: str) -> str:
    if not name.endswith((".cu", ".cuh")) and not any(mark in source for mark in _CUDA_MARKS):
        return source  # most files; this runs whenever the build is looked up
    code = _NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), source)
    try:
        edits = [*_launches(code), *_kernel_bodies(code), *_dynamic_shared_arrays(code)]
        if name.endswith((".cu", ".cuh")):
            edits += _inline_ptx(code)
    except _Unreadable as problem:
        line = source.count("\n", 0, problem.position) + 1
        raise CannotRun(f"{name}:{line}: cannot translate for emulated-gpu: {problem}") from None
    for edit in sorted(edits, reverse=True):
        line_ends = "".join(re.findall(r"\\?\r?\n", source[edit.start : edit.end]))
        source = source[: edit.start] + edit.text + line_ends + source[edit.end :]
    return source


def _launches(code: str) -> Iterator[_Edit]:
    """`k<<<g, b>>>(x)` becomes a call of `emulated_cuda::launch`: see its header."""
    for opening in _OPENING.finditer(code):
        start = _start_of_kernel(code, opening.start())
        if code[start : opening.start()].rstrip().endswith("operator"):
            continue  # `operator<<<T>` is a template's stream operator
        closing = _find_outside_brackets(code, opening.end(), _CLOSING, ">>>")
        arguments = re.compile(r"\s*\(").match(code, closing.end())
        if not arguments:
            raise _Unreadable(closing.start(), "a kernel launch has no argument list")
        yield _Edit(start, start, "::emulated_cuda::launch([&](auto... launched_with) { ")
        yield _Edit(*opening.span(), "(launched_with...); }, __FILE__, __LINE__, ")
        yield _Edit(*closing.span(), ")")
        # Once it has passed through a template, NULL is an integer and no longer a pointer.
        end = _find_outside_brackets(code, arguments.end(), _END_OF_CALL, ")").start()
        for null in re.compile(r"\bNULL\b").finditer(code, arguments.end(), end):
            yield _Edit(*null.span(), "nullptr")


def _kernel_bodies(code: str) -> Iterator[_Edit]:
    """Each kernel makes itself known, so that a run can list those that it never launched."""
    for found in _KERNEL_BODY.finditer(code):
        yield _Edit(found.end(), found.end(), " EMULATED_CUDA_KERNEL ")


def _start_of_kernel(code: str, launch: int) -> int:
    """Where the kernel before a `<<<` begins: `k`, `ns::k<T, 2>`, `name##_k<T>` or `(*k)`."""
    end = len(code[:launch].rstrip())
    if code[end - 1 : end] == ")":
        return _opening_bracket(code, end, "()")
    if code[end - 1 : end] == ">":
        end = len(code[: _opening_bracket(code, end, "<>")].rstrip())
    name = _KERNEL_NAME_REVERSED.match(code[:end][::-1])
    if not name:
        raise _Unreadable(launch, "no kernel name comes before `<<<`")
    return end - name.end()


def _opening_bracket(code: str, end: int, pair: str) -> int:
    depth = 0
    for position in reversed(range(end)):
        depth += {pair[0]: -1, pair[1]: 1}.get(code[position], 0)
        if depth == 0:
            return position
    raise _Unreadable(end, f"a `{pair[1]}` before `<<<` is never opened")


def _find_outside_brackets(
    code: str, start: int, pattern: re.Pattern[str], wanted: str
) -> re.Match[str]:
    depth = 0
    for position in range(start, len(code)):
        if depth == 0 and (found := pattern.match(code, position)):
            return found
        if depth == 0 and code[position] == ";":
            break
        depth += (code[position] in "([{") - (code[position] in ")]}")
    raise _Unreadable(start, f"a closing `{wanted}` is missing")


def _dynamic_shared_arrays(code: str) -> Iterator[_Edit]:
    for found in _DYNAMIC_SHARED.finditer(code):
        pointer = " ".join(found["type"].split()) + "*"
        memory = f"static_cast<{pointer}>(::emulated_cuda::dynamic_shared_memory())"
        yield _Edit(*found.span(), f"{pointer} const {found['name']} = {memory}")


def _inline_ptx(code: str) -> Iterator[_Edit]:
    for found in _ASSEMBLY.finditer(code):
        end = _find_outside_brackets(code, found.end(), _END_OF_CALL, ")").start()
        yield _Edit(found.start(), end + 1, f"{INLINE_PTX}()")
