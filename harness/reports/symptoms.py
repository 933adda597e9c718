"""A failure's symptom, as a baseline keeps it: without what a rerun or an unrelated edit moves."""

import math
import re

from .result import Result

_UNSTEADY = {
    r"\b0x[0-9a-f]+": "ADDRESS",
    r"(?<![\w.)\]/])(?:\.{0,2}/|(?:src|include|python)/)[^\s'\":,;()]+": "PATH",
    r"(PATH|\.(?:c|cc|cpp|cu|cuh|h|hpp|py|prototxt))(?::\d+)+": r"\1",
    r"\b(line|pid|PID|TID|process|thread) \d+": r"\1",
    r"\brun\d+\.py": "run.py",
    r"\b\d+:\d+: ": "",  # protobuf's line and column
    r"\+\d+ MiB": "its end",
    r" \(known types: [^)]*\)": "",
}
_NUMBER = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)(?!\w)")
_FRAME = re.compile(r"caffe::(?:\w+(?:<.*?>)?::)*(\w+)")


def steady_symptom(result: Result) -> str:
    """Empty for a row of an older baseline. Where arrays were recorded, they stand for its numbers.

    A message quotes only the worst element, and rounding may decide which that is.
    """
    text = result.symptom or result.reason or ""
    if result.manner == "crash" and (
        frame := next(filter(None, map(_FRAME.search, result.stack)), None)
    ):
        text += f" in {frame[1]}"
    for pattern, steady in _UNSTEADY.items():
        text = re.sub(pattern, steady, text)
    return _NUMBER.sub("#", text) if result.numbers else text


def same_symptom(old: str, new: str) -> bool:
    """The same words, and numbers that differ by no more than rounding."""
    before, after = _NUMBER.split(old), _NUMBER.split(new)
    return before[::2] == after[::2] and all(
        math.isclose(float(was), float(now), rel_tol=1e-3, abs_tol=1e-6)
        for was, now in zip(before[1::2], after[1::2], strict=True)
    )
