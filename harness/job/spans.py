"""Where each field of a prototxt is, even if the text does not parse. Parsers keep no places."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

from google.protobuf import text_format

from ..data import limits
from ..errors import CannotRun

# Field names, each message followed by its number among those of its name:
# ("layer", 3, "data_param", 0, "source").
FieldPath = tuple[str | int, ...]


@dataclass(eq=False, slots=True)
class Span:
    """A field, or the whole text."""

    name: str
    start: int
    value: int  # where its value, or its opening brace, starts
    end: int
    parent: "Span | None" = None
    line: int | None = None
    is_block: bool = False
    closed: bool = False
    children: "list[Span]" = field(default_factory=list)

    def named(self, name: str) -> "list[Span]":
        return [child for child in self.children if child.name == name]

    def at(self, path: FieldPath) -> "Span":
        return self.named(str(path[0]))[int(path[1])].at(path[2:]) if path else self

    def line_of(self, path: FieldPath) -> int | None:
        """That of a field or, where it is not written, of the nearest thing that holds it."""
        span = self
        for name, number in zip_longest(path[::2], path[1::2], fillvalue=0):
            if not (found := span.named(str(name))):
                break
            span = found[: int(number) + 1][-1]
        return span.line

    def walk(self) -> "Iterator[Span]":
        for child in self.children:
            yield child
            yield from child.walk()


def spans_of(text: str, name: str = "A prototxt") -> Span:
    """Refuses text past the limits of nesting or layers. The rest is left to the parsers."""
    whole = block = Span("", 0, 0, len(text), is_block=True)
    current: Span | None = None  # the field that waits for its value
    in_list, depth, layers = False, 0, 0
    for token, start, line in _tokens(text):
        end = start + len(token)
        if token in ("{", "<") and not current and block.children and block.children[-1].closed:
            # The next of a list of blocks.
            current = Span(block.children[-1].name, start, start, end, block, line)
            block.children.append(current)
        if current and token in ("{", "<"):
            current.value, current.end, current.is_block = start, len(text), True
            block, current, in_list = current, None, False
            depth, layers = depth + 1, layers + (block.name in ("layer", "layers"))
            if layers > limits.LAYERS:
                raise CannotRun(f"{name} has more than {limits.LAYERS:,} layers, the limit.")
            if depth > limits.PROTOTXT_NESTING:
                raise CannotRun(
                    f"{name}:{line} is nested more than {limits.PROTOTXT_NESTING} deep, "
                    "which is the limit. Are closing braces missing?"
                )
        elif token in ("}", ">") and block.parent:
            block.end, block.closed = end, True
            block, current, depth = block.parent, None, depth - 1
        elif current and token != ":":
            current.value, current.end = current.value if in_list else start, end
            in_list = token == "[" or (in_list and token != "]")
            current = current if in_list else None
        elif token.isidentifier():
            current = Span(token, start, end, end, block, line)
            block.children.append(current)
    return whole


def _tokens(text: str) -> Iterator[tuple[str, int, int]]:
    """Each with its place and its line."""
    at = line = 0

    def followed_lines() -> Iterator[str]:
        nonlocal at, line
        start = 0
        for written in text.split("\n"):
            at, line, start = start, line + 1, start + len(written) + 1
            yield written

    tokenizer = text_format.Tokenizer(followed_lines())
    while not tokenizer.AtEnd():
        at = text.index(tokenizer.token, at)
        yield tokenizer.token, at, line
        at += len(tokenizer.token)
        tokenizer.NextToken()
