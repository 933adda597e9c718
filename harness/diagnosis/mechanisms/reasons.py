"""The causes of an error that this log leaves open, in words that tell of it."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import takewhile
from math import gcd

from ...logs.culprit import failing_layer
from ...logs.failures import Failure, failure_at
from ...logs.log import Log, quote
from ...logs.progress import is_progress
from ...logs.set_up import LoggedLayer
from .knowledge import HOLE, RELATIONS, Cause, Mechanism, is_unmarked, mechanism_of
from .names import causes_of_field, causes_of_type

_UNKNOWN_FIELD = re.compile(r'Message type "[\w.]*?(\w+)" has no field named "(\w+)"')
_UNKNOWN_TYPE = re.compile(r"Unknown layer type: ?(\S*?) ?(?:\(known types:([^)]*)(\))?|$)")
_VALUES = re.compile(r"\((-?[\d.]{1,20}(?:e[-+]?\d\d?)?) vs\.? (-?[\d.]{1,20}(?:e[-+]?\d\d?)?)\)")
_NAME_KINDS = frozenset({"typing mistake", "foreign field"})
_LAST_LINES = 60
_SNIPPET_LINES = 5


@dataclass(frozen=True)
class Reason:
    cause: Cause
    shown: bool = False  # the log points to it, beyond the message
    evidence: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Reasons:
    listed: list[Reason] = field(default_factory=list)  # the likeliest first
    ruled_out: frozenset[str] = frozenset()  # kinds
    means: str = ""
    general: bool = False


def reasons_for(run: Log, failure: Failure) -> Reasons:
    """A complaint just before a failure, as the parser's is, may say more than the failure."""
    texts = [failure.quoted]
    if run.pasted and failure.kind == "fatal":
        # A mail program breaks a line between words, and a Windows console within one.
        after = run.lines[failure.at + 1 : failure.at + 4]
        rest = takewhile(lambda line: not line.place and line.text in failure.rewrapped, after)
        texts.append(failure.line._replace(text=failure.rewrapped).quoted)
        texts.append(failure.quoted + "".join(line.text for line in rest))
    said = " ".join(line.text for line in failure.complaints)
    if "Parameter file" in failure.rewrapped or "ReadProtoFromTextFile" in failure.message:
        said = said or "".join(error.quoted for error in run.parse_errors[-1:])
        texts = [said, *texts]
    if named := _about_a_name(texts):
        return Reasons([Reason(cause, shown=True) for cause in named], _NAME_KINDS - _kinds(named))
    known = [(text, found) for text in texts if (found := mechanism_of(text))]
    if not known:
        return Reasons()
    text, (mechanism, parts) = min(known, key=lambda each: each[1][0].general)
    return _Case(run, failure, text, parts).weigh(mechanism)


def reasons_for_signal(run: Log, signal: str) -> Reasons:
    found = mechanism_of(f"It died of {signal}")
    return _Case(run, None, signal, {}).weigh(found[0]) if found else Reasons()


def unmarked_error(run: Log) -> Failure | None:
    """Since its last progress, a line that only its wording shows to be an error."""
    last = range(len(run.lines) - 1, -1, -1)[:_LAST_LINES]
    # A few lines with no prefixes were copied for being the error.
    is_snippet = len(run.lines) <= _SNIPPET_LINES and not any(line.level for line in run.lines)
    for at in reversed(list(takewhile(lambda at: not is_progress(run.lines[at]), last))):
        if (marked := is_unmarked(run.lines[at].quoted)) or is_snippet:
            failure = failure_at(run.lines, at, "declared", run.pasted)
            reasons = reasons_for(run, failure)
            if reasons.listed and (marked or not reasons.general):
                return failure
    return None


def _kinds(causes: list[Cause]) -> set[str]:
    return {cause.kind for cause in causes}


def _about_a_name(texts: list[str]) -> list[Cause]:
    for text in texts:
        if found := _UNKNOWN_FIELD.search(text):
            return causes_of_field(found[1], found[2])
        if found := _UNKNOWN_TYPE.search(text):
            known = re.findall(r"\w+", found[2]) if found[3] else None  # None: the list is cut off
            return causes_of_type(found[1], known)
    return []


class _Case:
    def __init__(self, run: Log, failure: Failure | None, text: str, parts: dict[str, str]) -> None:
        self._run, self._text = run, text
        self._sketch = sketch(failing_layer(run, failure))
        self._words = {"left": "its first value", "right": "its second value", "ratio": "not 1"}
        self._values: tuple[float, float] | None = None
        if (met := _VALUES.search(text)) and all(v.count(".") < 2 for v in met.groups()):
            left, right = met.groups()
            self._words |= {"left": left, "right": right}
            if left.strip("-.") and right.strip("-."):
                self._values = float(left), float(right)
            if left.isdigit() and right.isdigit() and (common := gcd(int(left), int(right))):
                self._words["ratio"] = f"{int(left) // common}:{int(right) // common}"
        self._words |= parts

    def weigh(self, mechanism: Mechanism) -> Reasons:
        listed = [reason for cause in mechanism.causes if (reason := self._reason(cause))]
        listed = [reason for reason in listed if not reason.cause.last_resort] or listed
        listed.sort(key=lambda reason: not self._find(reason.cause.hint))
        if listed and listed[0].cause.sure:
            listed = listed[:1]
        left = _kinds([reason.cause for reason in listed])
        ruled_out = frozenset(_kinds(list(mechanism.causes)) - left - {""})
        return Reasons(listed, ruled_out, _filled(mechanism.means, self._words), mechanism.general)

    def _find(self, pattern: str) -> re.Match[str] | None:
        return _search(self._run, pattern) if pattern else None

    def _reason(self, cause: Cause) -> Reason | None:
        words = dict(self._words)
        if cause.values and not (self._values and RELATIONS[cause.values](*self._values)):
            return None
        for pattern, text in ((cause.says, self._text), (cause.layer, self._sketch)):
            if not (found := re.search(pattern, text)):
                return None
            words |= found.groupdict("")
        seen = self._find(cause.when)
        if (cause.when and not seen) or self._find(cause.unless):
            return None
        words |= seen.groupdict("") if seen else {}
        seen = seen or self._find(cause.hint)
        why, fix, tell = (_filled(text, words) for text in (cause.why, cause.fix, cause.tell))
        worded = replace(cause, why=why, fix=fix, tell=tell)
        return Reason(worded, bool(seen or cause.layer), [quote(seen)] if seen else [])


@lru_cache(64)  # a run's errors are often alike, and its log may be long
def _search(run: Log, pattern: str) -> re.Match[str] | None:
    return run.search(re.compile(pattern, re.MULTILINE))


def _filled(text: str, words: dict[str, str]) -> str:
    return HOLE.sub(lambda hole: words.get(hole[1], hole[0]), text)


def sketch(layer: LoggedLayer | None) -> str:
    """Such as "Eltwise sum <- Convolution a 1x8x6x6, Pooling b 1x8x7x7; differ in size"."""
    if not layer:
        return ""
    bottoms = [
        f"{blob.maker.type or '?' if blob.maker else '?'} {blob.name} "
        + ("?" if blob.shape is None else "x".join(map(str, blob.shape)) or "()")
        for blob in layer.bottoms
    ]
    shapes = [blob.shape for blob in layer.bottoms if blob.shape]
    axes = {"axes"} if len(set(map(len, shapes))) > 1 else set()
    for name, sizes in zip(("batch", "channels"), zip(*shapes, strict=False), strict=False):
        axes |= {name} if len(set(sizes)) > 1 else set()
    axes |= {"size"} if len({shape[2:] for shape in shapes if shape[2:]}) > 1 else set()
    differ = f"; differ in {' '.join(sorted(axes))}" if axes else ""
    return f"{layer.type or '?'} {layer.name} <- {', '.join(bottoms)}{differ}"
