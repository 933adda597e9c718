"""Proposals for a prototxt that Caffe's parser refuses."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import Any

from ....job.spans import Span, spans_of
from ....targets.schema import is_repeated
from .guessing import meant
from .rewriting import indent_at, inserted, line_break, replaced, without

_TYPOGRAPHY = str.maketrans(
    "\u201c\u201d\u201e\u2018\u2019\u2013\u2212", '"""\'\'--', "\ufeff\u200b"
)
_STRAY_BRACE = re.compile(r"(?:\s|#.*\n)*\}")
_LONGEST_LINE = 2000  # beyond it the text was not typed, and the patterns would be slow
_STRING = r"""(?:"[^"\n\u201c\u201d]*"|'[^'\n\u2018\u2019]*')"""
# Other languages' habits, and slips of one character. Each is put right throughout.
_SLIPS = (
    (rf"(?m)^((?:[^\"'#\n]|{_STRING})*?)(?<!\S)(?://|%)", r"\1#"),
    (r"(?m)^([^#\n\"']*\w)[ \t]*[=;][ \t]*(?=[\w\"'.-])", r"\1: "),
    (r"(?m)^([ \t]*\w+)[ \t]+(?=[\w\"'.-])", r"\1: "),
    (r'(?m)^([^"#\n]*: *"[^"\s]*)(?=[ \t\r]*$)', r'\1"'),
    (r'(?m)^([^"#\n]*: *)([^"\s]+")(?=[ \t\r]*$)', r'\1"\2'),
    (r"(?m)^([^\"'#\n]*: *0),(\d+)(?=[ \t\r]*$)", r"\1.\2"),  # 1,5 may be a list, and 1,000 more
)


def corrected_texts(text: str, line: int, top: Any, layer_types: Collection[str]) -> Iterator[str]:
    """`line` is the one that the parser names, and `top` describes the file's message."""
    lines = text.split("\n")
    if max(map(len, lines)) > _LONGEST_LINE:
        return
    whole = spans_of(text)
    # The parser names the token after the mistake, which may be on the next line.
    start, end = (len("\n".join(lines[: max(count, 0)])) for count in (line - 2, line))
    yield from _braces(text, whole, end)
    for span in (each for each in whole.walk() if start <= each.start < end):
        if not (span.parent and (block := _descriptor(span.parent, top))):
            continue
        alike = [each for each in whole.walk() if _route(each) == _route(span)]
        if field := block.fields_by_name.get(span.name):
            written = text[span.value : span.end]
            alike = [each for each in alike if text[each.value : each.end] == written]
            for value in [] if span.is_block else _values(field, written, layer_types):
                yield _with_each(text, [(each.value, each.end) for each in alike], value)
            first = span.parent.named(span.name)[0]
            if first is not span and first in alike and not is_repeated(field):
                yield without(text, first)  # with two values, either may be the one
        else:
            yield from _moved(text, span, top)
            for name in meant(span.name, block.fields_by_name):
                yield _with_each(text, [(e.start, e.start + len(e.name)) for e in alike], name)
    for slip, right in _SLIPS:
        if re.search(slip, text[start:end]):
            yield re.sub(slip, right, text)


def in_plain_characters(text: str) -> str:
    """Comments and properly quoted strings may hold any."""

    def plain(found: re.Match[str]) -> str:
        if found[1] or found[0].isalnum():  # to drop the raising of a digit changes a number
            return found[0]
        return unicodedata.normalize("NFKC", found[0].translate(_TYPOGRAPHY))

    return re.sub(rf"(#.*|{_STRING})|[^\0-\x7f]", plain, text)


def _braces(text: str, whole: Span, before: int) -> Iterator[str]:
    """Indentation shows where a block was meant to end."""
    blocks = [span for span in whole.walk() if span.is_block]
    if all(block.closed for block in blocks):
        ends = (_STRAY_BRACE.match(text, field.end) for field in whole.children)
        if stray := next(filter(None, ends), None):
            yield without(text, Span("", stray.end() - 1, stray.end(), stray.end()))
        return
    for block in reversed([each for each in blocks if each.start < before]):
        indent = indent_at(text, block.start)
        outside = re.compile(rf"\n[ \t]{{0,{len(indent)}}}[^\s#]").search(text, block.value)
        if outside and outside.end() <= block.end and outside[0] != f"\n{indent}}}":
            at = len(text[: outside.start()].rstrip())
            yield f"{text[:at]}{line_break(text)}{indent}}}{text[at:]}"
    if text.endswith(("\n", "}")):  # or else it is cut off, and more than a brace is missing
        yield f"{text.rstrip()}{line_break(text)}}}{line_break(text)}"


def _route(span: Span) -> tuple[str, ...]:
    return (*_route(span.parent), span.name) if span.parent else ()


def _descriptor(block: Span, top: Any) -> Any:
    for name in _route(block):
        field = top.fields_by_name.get(name) if top else None
        top = field and field.message_type
    return top


def _with_each(text: str, places: list[tuple[int, int]], new: str) -> str:
    for start, end in reversed(places):
        text = text[:start] + new + text[end:]
    return text


def _values(field: Any, written: str, layer_types: Collection[str]) -> list[str]:
    """Those of the field's type that a value of another type may stand for."""
    bare = written.strip("\"'")
    if field.enum_type:
        names = list(field.enum_type.values_by_name)
        if bare in names:
            return [bare]
        spelt_out = (n for n in names if re.fullmatch(f"(?i){n}(rage|imum|uct|ing)", bare))
        return meant(bare, names) or list(spelt_out)
    if field.type == field.TYPE_STRING:
        is_type = field.full_name.endswith("LayerParameter.type") and bare not in layer_types
        types = meant(bare, layer_types) if is_type else []
        return [f'"{each}"' for each in types or [bare] if bare == written]
    if field.type == field.TYPE_BOOL:
        return [bare.lower()]
    if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
        return [bare]
    # In much of the world, 10.000 is ten thousand.
    return re.findall(r"^(0|[1-9]\d*)(?:\.0?)?$", bare)


def _moved(text: str, span: Span, top: Any) -> Iterator[str]:
    """To the block around it, or to one beside it or beside that, which has such a field."""
    assert span.parent
    around = span.parent.parent
    written = " ".join(re.sub("#.*", "", text[span.start : span.end]).split())
    homes = [*span.parent.children, *([around, *around.children] if around else [])]
    for home in homes:
        is_other_layer = home.name in ("layer", "layers") and home is not around
        known = _descriptor(home, top) if home.is_block and not is_other_layer else None
        if known and span.name in known.fields_by_name and not home.named(span.name):
            marked = replaced(text, span, "\0" * (span.end - span.start))
            marked = inserted(marked, home, [written])
            start = marked.index("\0")
            yield without(marked, Span("", start, start, marked.rindex("\0") + 1))
    block = _descriptor(span.parent, top)
    kinds = [text[each.value : each.end].strip("\"'").lower() for each in span.parent.named("type")]
    for field in block.fields:
        inner = field.message_type.fields_by_name if field.message_type else ()
        stem = field.name.removesuffix("_param").replace("_", "")
        if (
            span.name in inner
            and stem in ("transform", *kinds)
            and not span.parent.named(field.name)
        ):
            yield replaced(text, span, f"{field.name} {{ {written} }}")
