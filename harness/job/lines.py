"""The line of each field of a prototxt, from protobuf's tokenizer: its parser keeps none."""

from collections import Counter
from collections.abc import Iterator

from google.protobuf import text_format

from ..data import limits
from ..errors import CannotRun

# Field names, each message followed by its number among those of its name:
# ("layer", 3, "data_param", 0, "source").
FieldPath = tuple[str | int, ...]


def field_lines(text: str, name: str) -> dict[FieldPath, int]:
    """Refuses text past the limits of nesting or layers. The rest is left to the parsers."""
    lines: dict[FieldPath, int] = {}
    opened: Counter[FieldPath] = Counter()
    path: FieldPath = ()
    field, previous = ("", 1), ("", 1)
    for token, line in _tokens(text):
        if token in (":", "{", "<") and previous[0].isidentifier():
            field = previous
            lines.setdefault((*path, field[0]), field[1])
        if token in ("{", "<"):
            path = (*path, field[0])
            opened[path] += 1
            if field[0] in ("layer", "layers") and opened[path] > limits.LAYERS:
                raise CannotRun(f"{name} has more than {limits.LAYERS:,} layers, the limit.")
            path = (*path, opened[path] - 1)
            lines[path] = field[1]
            if len(path) > 2 * limits.PROTOTXT_NESTING:
                raise CannotRun(
                    f"{name}:{line} is nested more than {limits.PROTOTXT_NESTING} deep, "
                    "which is the limit. Are closing braces missing?"
                )
        elif token in ("}", ">") and path:
            field, path = (str(path[-2]), line), path[:-2]  # a list may open the same field again
        previous = (token, line)
    return lines


def layer_at(text: str, line: int) -> str | None:
    """The name of the layer that a line is in, for text that no parser accepts."""
    depth, layer, recent = 0, None, ("", "")
    for token, at in _tokens(text):
        if depth == 0:
            if at > line:
                break
            if token.isidentifier():
                layer = None
        if depth == 1 and recent == ("name", ":") and layer is None:
            layer = token.strip("\"'")
        depth += (token in ("{", "<")) - (token in ("}", ">"))
        if depth == 0 and at >= line and layer:
            break
        recent = (recent[1], token)
    return layer


def ends_unclosed(text: str) -> bool:
    tokens = Counter(token for token, _ in _tokens(text))
    return tokens["{"] > tokens["}"]


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    number = 0

    def counted_lines() -> Iterator[str]:
        nonlocal number
        for line in text.split("\n"):
            number += 1
            yield line

    tokenizer = text_format.Tokenizer(counted_lines())
    while not tokenizer.AtEnd():
        yield tokenizer.token, number
        tokenizer.NextToken()
