"""What lets a Caffe of 2015 to 2018 compile with today's compiler and libraries.

Most of it is headers (compat/). None of it changes behaviour or moves a line, since a fault's
symptom may name the line of a check. Each part is harmless to a tree that does not need it.
"""

import re
from pathlib import Path

HEADERS = Path(__file__).parent / "compat"
# Old code that g++ now refuses by default. See MISSING_RETURN for the last.
FLAGS = ("-fpermissive", "-Wno-narrowing", "-Werror=return-type")
# A function that ends without its `return` was harmless. The optimiser now lets it run on into
# the next function, so a file that has one is compiled without the optimiser.
MISSING_RETURN = re.compile(r"-Werror[=,](?:-W)?return-type")
WITHOUT_OPTIMISER = ("-w", "-O0")

_USES_OPENCV = re.compile(rb'#[ \t]*include[ \t]*["<]opencv2?/')
_OPENCV_3 = re.compile(r"\b(CV_VERSION_MAJOR|CV_MAJOR_VERSION)([ \t]*)==([ \t]*3)\b")


def forced_headers(text: bytes) -> list[str]:
    """For a file that, with all that it includes, has this text."""
    return ["opencv_names.hpp"] if _USES_OPENCV.search(text) else []


def apply(text: str, protobuf_version: tuple[int, ...]) -> str:
    """The edits that no header can make."""
    # Written when the only other version was 2.
    text = _OPENCV_3.sub(r"\1\2>=\3", text)
    # The second argument was required until protobuf 3.6, which ignored it, and is now gone.
    if protobuf_version >= (3, 6):
        text = re.sub(r"(SetTotalBytesLimit\([^,;]+),([^;]*)(\)\s*;)", _first_argument, text)
    return text


def _first_argument(call: re.Match[str]) -> str:
    return call[1] + "\n" * call[2].count("\n") + call[3]
