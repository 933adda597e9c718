"""The edge before the terminal, where a user's text must not act as control codes."""

import io
import os
import re
import sys
from typing import Any, TextIO

# With those that turn the direction of writing round.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLE = re.compile(r"(\x1b\[[\d;]*m|\r)")
# pytest's colours, none of which hides text, and its way to write a line again.
_DRAWING = re.compile(r"\x1b\[(?:(?:0?[012]|[39][1-6]|[34]9);?)*m|\r")


def visible(text: str) -> str:
    """With each control code spelt out, as `\\x1b`."""
    return _CONTROL.sub(lambda code: ascii(code[0])[1:-1], text)


class _Guarded:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.draws = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def write(self, text: str) -> int:
        self.stream.write("".join(map(self._shown, _STYLE.split(text))))
        return len(text)

    def _shown(self, part: str) -> str:
        if not _STYLE.fullmatch(part):
            return visible(part)
        return part if self.draws and _DRAWING.fullmatch(part) else ""


def guard_streams() -> None:
    """From here on, whatever is printed is `visible`."""
    for name in ("stdout", "stderr"):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # the locale may lack a letter
            setattr(sys, name, _Guarded(stream))


def say(text: str, stream: TextIO | None) -> None:
    """For last words, which a full disk or a lost terminal must not turn into another status."""
    try:
        if stream:
            print(text, file=stream, end="", flush=True)
    except OSError:  # Python would try again at its exit
        assert stream
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def allow_colours(stream: object) -> None:
    if isinstance(stream, _Guarded):
        stream.draws = True


def unguarded(stream: TextIO) -> TextIO:
    """For code that draws, and that makes its text `visible` itself."""
    return stream.stream if isinstance(stream, _Guarded) else stream
