"""Patterns for a log's lines: text as it is printed, with {braces} around each part that varies."""

import re
from functools import cache
from typing import NamedTuple

_VARYING = re.compile(r"\{([^{}]*)\}")


class Regex(NamedTuple):
    """A regular expression that is compiled only if a log needs it."""

    pattern: str


Pattern = str | Regex | re.Pattern[str]


def fixed_parts(line: str) -> list[str]:
    return _VARYING.split(line)[::2]


def example_line(line: str) -> str:
    return _VARYING.sub(r"\1", line)


def wording(pattern: Pattern | None) -> int:
    """How much of a message it spells out."""
    return sum(map(len, fixed_parts(pattern))) if isinstance(pattern, str) else 0


@cache
def fixed_words(pattern: Pattern) -> list[str]:
    return " ".join(fixed_parts(pattern)).split() if isinstance(pattern, str) else []


@cache
def compiled(pattern: Pattern, whole_word: bool = False) -> re.Pattern[str]:
    if isinstance(pattern, re.Pattern):
        return pattern
    if isinstance(pattern, Regex):
        return re.compile(pattern.pattern, re.MULTILINE)
    parts = ["[ \t]+".join(map(re.escape, re.split(r"\s+", part))) for part in fixed_parts(pattern)]
    written = parts[0]
    for at, part in enumerate(parts[1:], 1):
        is_at_an_end = not written or (not part and at == len(parts) - 1)
        written += (r"(\S{0,300})" if is_at_an_end else "(.{0,500}?)") + part
    return re.compile(written + (r"(?!\w)" if whole_word and re.search(r"\w$", pattern) else ""))


def find(pattern: Pattern, text: str, whole_word: bool = False) -> re.Match[str] | None:
    """Looking for its words first is far cheaper than compiling every pattern."""
    if all(word in text for word in fixed_words(pattern)):
        return compiled(pattern, whole_word).search(text)
    return None


def captured(pattern: Pattern, found: re.Match[str]) -> dict[str, str]:
    """The parts that vary, by their names."""
    if isinstance(pattern, str):
        return dict(zip(_VARYING.findall(pattern), found.groups(), strict=True))
    return found.groupdict("")


def echoed_layer(
    types: str, *, in_place: bool = False, having: str = "", lacking: str = "(?!)", then: str = ""
) -> re.Pattern[str]:
    """A layer as Caffe echoes it before set-up, for `context`. As a `culprit`, it gives the name.

    The arguments are regular expressions. `then` comes later in the log, with \\1 for the name.
    """
    end = r"(?:layer \{|Creating layer)"
    inside = rf"(?:(?!{lacking}|{end})[\s\S])*?"
    wiring = r'\s+bottom: ("[^"]+")\s+top: \2' if in_place else ""
    fields = f"{inside}{having}{inside}" if having else inside
    later = rf"[\s\S]*?{then}" if then else ""
    return re.compile(rf'name: "([^"]+)"\s+type: "(?:{types})"{wiring}{fields}{end}{later}')
