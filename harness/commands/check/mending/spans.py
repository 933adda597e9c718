"""Where each field of a prototxt starts and ends, even if the text does not parse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from google.protobuf import text_format

from ....job.lines import FieldPath

_BETWEEN = re.compile(r"(?:\s|#.*)*")


@dataclass(eq=False)
class Span:
    """A field, or the whole text."""

    name: str
    start: int
    value: int  # where its value, or its opening brace, starts
    end: int
    parent: "Span | None" = None
    is_block: bool = False
    closed: bool = False
    children: "list[Span]" = field(default_factory=list)

    def named(self, name: str) -> "list[Span]":
        return [child for child in self.children if child.name == name]

    def at(self, path: FieldPath) -> "Span":
        return self.named(str(path[0]))[int(path[1])].at(path[2:]) if path else self

    def walk(self) -> "Iterator[Span]":
        for child in self.children:
            yield child
            yield from child.walk()


def spans_of(text: str) -> Span:
    whole = block = Span("", 0, 0, len(text), is_block=True)
    current: Span | None = None  # the field that waits for its value
    in_list = False
    for token, start in _tokens(text):
        end = start + len(token)
        if current and token in ("{", "<"):
            current.value, current.end, current.is_block = start, len(text), True
            block, current, in_list = current, None, False
        elif token in ("}", ">") and block.parent:
            block.end, block.closed = end, True
            block, current = block.parent, None
        elif current and token != ":":
            current.value, current.end = current.value if in_list else start, end
            in_list = token == "[" or (in_list and token != "]")
            current = current if in_list else None
        elif token.isidentifier():
            current = Span(token, start, end, end, block)
            block.children.append(current)
    return whole


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    tokenizer, at = text_format.Tokenizer(text.split("\n")), 0
    while not tokenizer.AtEnd():
        between = _BETWEEN.match(text, at)
        at = between.end() if between else at
        yield tokenizer.token, at
        at += len(tokenizer.token)
        tokenizer.NextToken()
