"""How a run ended: the errors it printed, and the signal that it died of."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .pasting import Line

# Linux's numbers, whatever machine reads the log.
_SIGNALS = {
    **{1: "SIGHUP", 2: "SIGINT", 3: "SIGQUIT", 4: "SIGILL", 6: "SIGABRT", 7: "SIGBUS"},
    **{8: "SIGFPE", 9: "SIGKILL", 11: "SIGSEGV", 13: "SIGPIPE", 15: "SIGTERM"},
}
_SHELL_WORDS = {
    "Aborted": "SIGABRT",
    "Bus error": "SIGBUS",
    "Floating point exception": "SIGFPE",
    "Illegal instruction": "SIGILL",
    "Killed": "SIGKILL",
    "Segmentation fault": "SIGSEGV",
}
_SIGNAL_NAME = re.compile(r"\b(SIG[A-Z]+) \(@|received signal (SIG[A-Z]+),")  # glog, gdb
_SHELL = re.compile(
    r"(?:.*: line \d+: +\d+ |\[\d+\][+-]? +(?:\d+ )?|Fatal Python error: )?"
    rf"({'|'.join(_SHELL_WORDS)})(?:$|: \d+$| *\(core dumped\)|  )"
)
_OUT_OF_MEMORY_KILLER = re.compile(r"[Oo]ut of memory: Kill(?:ed)? process \d+ \((?:caffe|python)")
DIGITS_CODE = re.compile(r"(?:task failed with |^)error code (-?\d{1,3})\b|\berror code (-\d\d?)\b")
_SHELL_STATUS = re.compile(r"\bexit(?:ed with)? (?:code|status):? (1[2-4]\d)\b")
_MAY_END = re.compile("|".join(["SIG", "code", "status", "Kill", *_SHELL_WORDS]))

_EXCEPTION = re.compile(r"(?:\w+\.)*(?:[A-Z]\w*(?:Error|Exception)|\w+\.[Ee]rror)(?:: .*)?$")
_AFTER_TRACEBACK = re.compile(r"(?:\w+\.)*(?:Exception|[A-Z][a-z]+[A-Z]\w+)(?:: .*)?$")
_UNCAUGHT = re.compile(r"terminate called |OpenCV(?:\(.*\))? Error: ")
_CONTINUATION = re.compile(r" +\S|what\(\): |did not match|\w[\w.]*\(.*\)$")
_CHECK = re.compile(r"Check failed(?: \(custom\))?: ")  # the second is DeepDetect's fork
_STACK_FOLLOWS = "Check failure stack trace"
_LOST_MESSAGE = "a failed check, whose message is missing here"
_NO_MESSAGE = re.compile(
    r"\++ \S|(?:\S+@\S+)?[$#] \S|[A-Z]:\\[^>]*>"  # a command, traced or after a prompt
    r"|\S+ (?:<-|->) \S|Creating [Ll]ayer |Setting up |Top shape: |Memory required |Iteration \d"
)
_STACK = re.compile(r" *(?:@ |\*\*\* |PC: )")
_CRASH_NOTICE = re.compile(r"[ *]*(?:Aborted at|PC: )")
_WARNING = re.compile(r"\[libprotobuf (?:ERROR|FATAL)|Cannot create \w+ (?:handle|generator)")
_LOOK_AROUND = 8


@dataclass(frozen=True)
class Failure:
    """One error message."""

    at: int  # the index of its line
    line: Line
    kind: str  # "fatal", "exception", "uncaught", or "declared" when only a symptom tells
    message: str  # with the lines that belong to it
    rewrapped: str  # and those that may, if a mail program broke the line


@dataclass(frozen=True)
class Death:
    """A line that says how the process ended."""

    line: Line
    signal: str | None
    digits_code: int | None = None


def death_in(line: Line) -> Death | None:
    text = line.text.strip()
    if line.level or not _MAY_END.search(text):
        return None
    if named := _SIGNAL_NAME.search(text):
        return Death(line, named[1] or named[2])
    if word := _SHELL.match(text):
        return Death(line, _SHELL_WORDS[word[1]])
    if _OUT_OF_MEMORY_KILLER.search(text):
        return Death(line, "SIGKILL")
    if digits := DIGITS_CODE.search(text):
        code = int(digits[1] or digits[2])
        return Death(line, _SIGNALS.get(-code, f"signal {-code}") if code < 0 else None, code)
    if (status := _SHELL_STATUS.search(text)) and int(status[1]) - 128 in _SIGNALS:
        return Death(line, _SIGNALS[int(status[1]) - 128])
    return None


def failures_in(lines: Sequence[Line]) -> Iterator[Failure]:
    in_traceback = any_fatal = False
    for at, line in enumerate(lines):
        text = line.text.strip()
        if line.level not in ("", "F"):
            continue
        if line.level or _CHECK.search(text) or _announces_stack(lines, at):
            any_fatal = True
            yield failure_at(lines, at, "fatal")
        elif _STACK_FOLLOWS in text and not any_fatal:
            any_fatal = True
            yield Failure(at, line, "fatal", _LOST_MESSAGE, _LOST_MESSAGE)
        elif "Traceback (most recent call last)" in text:
            in_traceback = True
        elif _UNCAUGHT.match(text):
            yield failure_at(lines, at, "uncaught")
        elif _EXCEPTION.match(text) or (in_traceback and _AFTER_TRACEBACK.match(line.text)):
            in_traceback = False
            if text != "KeyboardInterrupt":
                yield failure_at(lines, at, "exception")


def failure_at(lines: Sequence[Line], at: int, kind: str) -> Failure:
    own, following = [lines[at].text], list[str]()
    for line in lines[at + 1 : at + _LOOK_AROUND]:
        if line.place or _STACK.match(line.text) or _STACK_FOLLOWS in line.text:
            break
        belongs = kind in ("exception", "uncaught") and _continues(own[0], line.text)
        (own if belongs and not following else following).append(line.text)
    message = " ".join(" ".join(own).split())
    return Failure(at, lines[at], kind, message, " ".join(" ".join(own + following[:3]).split()))


def _continues(first: str, text: str) -> bool:
    """Indentation does not tell: pastes lose it, or add it to every line."""
    many_lines = "argument types in" in first or "cv2.error" in first or "terminate" in first
    return many_lines and bool(_CONTINUATION.match(text) or text.startswith(("- ", "Overload")))


def _announces_stack(lines: Sequence[Line], at: int) -> bool:
    """Without its prefix, a LOG(FATAL) shows only by the line that glog prints next."""
    if at + 1 == len(lines) or _STACK_FOLLOWS not in lines[at + 1].text:
        return False
    earlier = lines[max(0, at - _LOOK_AROUND) : at]
    if _STACK_FOLLOWS in lines[at].text or _NO_MESSAGE.match(lines[at].text.lstrip()):
        return False
    return not any(line.level == "F" or _CHECK.search(line.text) for line in earlier)


def last_words(lines: Sequence[Line], death: Death) -> list[Line]:
    """What it printed before it died, which for a bare signal is all there is to go on."""
    at = lines.index(death.line)
    earlier = lines[max(0, at - _LOOK_AROUND) : at]
    return [line for line in earlier if not _CRASH_NOTICE.match(line.text)][-2:]


def lead_up(lines: Sequence[Line], at: int) -> list[Line]:
    """The complaints just before a failure, which often say more than it does."""
    earlier = lines[max(0, at - _LOOK_AROUND) : at]
    return [line for line in earlier if line.level == "E" or _WARNING.match(line.text)][-2:]
