"""Splits a log at its failures, so that one run's lines are never evidence about another."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..catalogue.symptom import Line as Declared
from ..catalogue.symptom import line_pattern
from .ending import Death, Failure, death_in, failures_in
from .pasting import Line

_STARTS = ("Initializing solver from parameters", "Initializing net from parameters")
_RESTARTS = (*_STARTS, "Train Caffe Model task started", "Log file created at")
_PROGRESS = re.compile(r" *(?:Iteration \d+\b.*, loss = |Optimization Done)")
_ECHOED_FIELDS = re.compile(r"(?: *(?:\w+: .*|(?!layer )\w+ \{|\})\n){2,16}")
_ECHOED_LINE = re.compile(r' *(?:[a-z_][a-z_0-9]*(?:: (?:".*"|\S+)| \{)|\})')
_REMARK_LINES = 3
_FRAME = re.compile(r" *(?:@|#\d+) +0x[0-9a-f]+ +(?:in )?(?!\(unknown\)|\?\?)(\S.*)")


@dataclass
class RunLog:
    """The lines up to the end of one failure, or of the log."""

    lines: Sequence[Line]
    failures: list[Failure] = field(default_factory=list)
    deaths: list[Death] = field(default_factory=list)

    @property
    def signal(self) -> str | None:
        return next(filter(None, (death.signal for death in self.deaths)), None)

    @cached_property
    def has_start(self) -> bool:
        """If so, a line that is not here was not printed."""
        return any(line.text.lstrip().startswith(_STARTS) for line in self.lines)

    @cached_property
    def has_prefixes(self) -> bool:
        return any(line.level for line in self.lines)

    @cached_property
    def frames(self) -> list[str]:
        """The named functions on the native stack, innermost first."""
        addressed = [line.text for line in self.lines if "0x" in line.text]
        return [frame[1] for frame in map(_FRAME.match, addressed) if frame]

    @cached_property
    def _renderings(self) -> list[str]:
        """A declared pattern may be written for lines with glog's prefix, or for bare ones."""
        bare = "".join(f"{line.text}\n" for line in _without_remarks(self.lines))
        if not self.has_prefixes:
            return [bare, "".join(f"{line.place}] {line.text}\n" for line in self.lines)]
        prefixed = (f"{line.quoted if line.place else line.text}\n" for line in self.lines)
        return ["".join(prefixed), bare]

    def search(self, declared: Declared) -> re.Match[str] | None:
        return next(filter(None, map(line_pattern(declared).search, self._renderings)), None)

    @cached_property
    def stops(self) -> list[Failure]:
        """The failures that it did not outlive. A script may print an exception that it caught."""
        backwards = range(len(self.lines) - 1, -1, -1)
        alive_at = next((at for at in backwards if _PROGRESS.match(self.lines[at].text)), -1)
        return [each for each in self.failures if each.kind == "fatal" or each.at > alive_at]


def _without_remarks(lines: Sequence[Line]) -> Iterator[Line]:
    """A remark typed into the echoed net would break a pattern that spans a layer's fields."""
    in_echo, held = False, list[Line]()
    for line in lines:
        echoed = not line.place and bool(_ECHOED_LINE.fullmatch(line.text))
        if in_echo and not (echoed or line.place) and len(held) < _REMARK_LINES:
            held.append(line)
            continue
        yield from [line] if echoed else [*held, line]
        in_echo, held = echoed, []
    yield from held


def quote(match: re.Match[str]) -> str:
    """The line in which a match starts, or the fields of an echoed layer on one line."""
    if match[0].startswith(("name: ", "type: ")) and (echo := _ECHOED_FIELDS.match(match[0])):
        return " ".join(echo[0].split())
    start = match.start() + len(match[0]) - len(match[0].lstrip())
    line = match.string[match.string.rfind("\n", 0, start) + 1 : match.string.find("\n", start)]
    return line.removeprefix("] ").strip()


def split_runs(lines: Sequence[Line]) -> Iterator[RunLog]:
    failure_on = {failure.at: failure for failure in failures_in(lines)}
    start, failures, deaths = 0, list[Failure](), list[Death]()
    for at, line in enumerate(lines):
        if (failures or deaths) and line.text.lstrip().startswith(_RESTARTS):
            yield _run(lines[start:at], failures, deaths)
            start, failures, deaths = at, [], []
        if at in failure_on:
            failures.append(replace(failure_on[at], at=at - start))
        elif death := death_in(line):
            deaths.append(death)
    yield _run(lines[start:], failures, deaths)


def _run(lines: Sequence[Line], failures: list[Failure], deaths: list[Death]) -> RunLog:
    """Of an error that is repeated, the last counts: the run may have outlived the others."""
    distinct = {failure.message: failure for failure in failures}
    return RunLog(lines, sorted(distinct.values(), key=lambda failure: failure.at), deaths)


def looks_like_caffe(lines: Sequence[Line]) -> bool:
    signs = (*_RESTARTS, "Creating Layer ", "Iteration ")
    return any(line.place or line.text.lstrip().startswith(signs) for line in lines)
