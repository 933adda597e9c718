"""What a target's settings have that BVLC's lack, and values to try for each."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from google.protobuf import text_format

from ...layers import every
from ...targets.schema import is_repeated
from ...targets.target import Target
from ..generated.solvers import POLICIES, RULES
from ..own.library import library_of

SOLVER, LAYER = "solver", "layer"  # the groups that are not one message of a layer
Change = dict["Addition", Any]

# An engine is the build's choice. Weights are seeded, so only DummyData's fillers can show.
_PASSED_OVER = re.compile(r"^((train_|test_)?(net_param|state)|shape|engine)$|(?<!data_)filler$")
_FILE_NAME = re.compile(r"[/.]")
_POLICY = re.compile(r'lr_policy(?:\(\))?\s*(?:==|:)\s*"(\w+)"')
_SOLVER_TYPE = re.compile(r"REGISTER_SOLVER_CLASS\((\w+)\)")
_LAYER_CLASS = re.compile(r"INSTANTIATE_CLASS\w*\((?:Base)?(\w+)Layer\)")
_DEEPEST = 4
_LARGEST_REAL = 32  # a larger size or count is made for real images and long runs
_MOST_FILES = 4  # that are parsed for one group's real values


@dataclass(frozen=True)
class Addition:
    """A new field, or one new value of an old field."""

    path: tuple[str, ...]  # from a LayerParameter or a SolverParameter
    field: Any  # its descriptor
    only: Any = None  # the new value
    real: tuple[Any, ...] = ()  # what the fork's own files set it to

    @property
    def name(self) -> str:
        return self.describe(self.only) if self.only is not None else ".".join(self.path)

    def describe(self, value: Any) -> str:
        enum = self.field.enum_type
        values = value if isinstance(value, tuple) else [value]
        words = [enum.values_by_number[each].name if enum else _word(each) for each in values]
        return f"{'.'.join(self.path)}: {','.join(words)}"

    @property
    def is_choice(self) -> bool:
        """Whether every value that it can take is known."""
        return bool(self.field.enum_type or self.field.type == self.field.TYPE_BOOL)

    @property
    def values(self) -> list[Any]:
        """A list's is a tuple. Guesses come first."""
        field = self.field
        if self.only is not None:
            return [self.only]
        default = None if is_repeated(field) else field.default_value
        if self.is_choice:
            choices = field.enum_type.values_by_number if field.enum_type else (True, False)
            guesses: list[Any] = [(x,) if default is None else x for x in choices]
        elif field.cpp_type == field.CPPTYPE_STRING:
            guesses = []
        elif field.cpp_type not in (field.CPPTYPE_FLOAT, field.CPPTYPE_DOUBLE):
            guesses = [(1, 3, 5), (2, 4, 6)] if default is None else [3 + field.index % 3, 1]
        elif default is None:
            guesses = [(0.3, 0.1, 0.2), (0.25, 0.15, 0.05)]
        else:  # they grow with a field's place, as a lower bound is declared before its upper
            usual = default / 2 if default > 0 else 0.5 + field.index / 16
            guesses = [1.0, 0.25] if "prob" in field.name else [usual, usual / 2]
        return [each for each in dict.fromkeys([*guesses, *self.real]) if each != default]

    def owner(self, message: Any) -> Any:
        """The message that holds it. Of a list of them, the first."""
        for name in self.path[:-1]:
            message = getattr(message, name)
            if hasattr(message, "add"):
                message = message[0] if message else message.add()
        return message

    def write(self, message: Any, value: Any) -> None:
        owner = self.owner(message)
        owner.ClearField(self.field.name)
        owner.MergeFrom(type(owner)(**{self.field.name: value}))

    def read(self, message: Any) -> Any:
        """None where it is not set, or is a file that our runs would lack."""
        value = dict(self.owner(message).ListFields()).get(self.field)
        value = tuple(value) if value and is_repeated(self.field) else value
        value = (
            self.values[0]
            if type(value) is int and value > _LARGEST_REAL and self.only is None
            else value
        )
        is_text = self.field.cpp_type == self.field.CPPTYPE_STRING
        is_other = self.only is not None and value != self.only
        return None if is_other or (is_text and _FILE_NAME.search(str(value))) else value


def _word(value: Any) -> str:
    return (
        f"{value:g}"
        if isinstance(value, float)
        else str(value).replace("True", "true").replace("False", "false")
    )


@cache
def stock() -> dict[str, dict[str, list[str]]]:
    """By message and field, an enum's values."""
    text = Path(__file__).with_name("stock.txt").read_text().replace("\n   ", "")
    messages = (line.split(": ") for line in text.splitlines()[1:])
    pairs = {name: (each.partition("=") for each in rest.split()) for name, rest in messages}
    return {name: {x: values.split(",") for x, _, values in each} for name, each in pairs.items()}


def _added(field: Any, path: tuple[str, ...] = (), is_new: bool = False) -> Iterator[Addition]:
    known = stock().get(field.containing_type.name, {}).get(field.name)
    path, is_new = (*path, field.name), is_new or known is None
    if _PASSED_OVER.search(field.name):
        return
    if field.message_type:
        if len(path) < _DEEPEST:
            for inner in field.message_type.fields:
                yield from _added(inner, path, is_new)
    elif is_new:
        yield Addition(path, field)
    elif known and field.enum_type and field.name != "solver_type":
        new = (each.number for each in field.enum_type.values if each.name not in known)
        yield from (Addition(path, field, number) for number in new)


def _sources(target: Target, pattern: str) -> Iterator[str]:
    paths = target.source_tree.glob(f"src/caffe/{pattern}") if target.source_tree else ()
    return (path.read_text(errors="replace") for path in sorted(paths) if path.is_file())


@cache
def readers(target: Target) -> dict[str, list[str]]:
    """For each message of a layer, the stock types that take it, by their records or their code."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    types = {each.type: each for each in every() if not each.fork}
    for each in types.values():
        for param in (*each.params, *["transform_param"] * each.prefetches):
            found[param][each.type] = None
    for code in _sources(target, "layers/*.cpp"):
        for type in filter(types.get, _LAYER_CLASS.findall(code)):
            for param in re.findall(r"layer_param_\s*\.(\w+_param)\(", code):
                found[param][type] = None
    return {param: list(types) for param, types in found.items()}


def _new_words(target: Target) -> Iterator[Addition]:
    """Rate policies and solver types are strings, which only the code and real solvers show."""
    fields = target.schema.message("SolverParameter").DESCRIPTOR.fields_by_name
    code = "".join(_sources(target, "**/*solver*.cpp"))
    texts = "".join([code, *(x for x in library_of(target).texts.values() if "lr_policy" in x)])
    for name, words, known in (
        ("lr_policy", _POLICY.findall(texts), POLICIES),
        ("type", _SOLVER_TYPE.findall(code), RULES),
    ):
        yield from (Addition((name,), fields[name], x) for x in sorted({*words} - {*known}))


@cache
def additions(target: Target) -> dict[str, list[Addition]]:
    """By group. A message that only a fork's own layers take is left to their checks."""
    groups: dict[str, list[Addition]] = defaultdict(list)
    for field in target.schema.message("SolverParameter").DESCRIPTOR.fields:
        groups[SOLVER] += _added(field)
    groups[SOLVER] += _new_words(target)
    for field in target.schema.message("LayerParameter").DESCRIPTOR.fields:
        if not field.message_type or field.name == "param":
            groups[LAYER] += _added(field)
        elif field.name in readers(target):
            groups[field.name] += _added(field)
    return {name: members for name, members in groups.items() if members}


def with_real_values(target: Target, group: str) -> tuple[list[Addition], list[Change]]:
    """The group's additions, and the ways in which the fork's own files set them together."""
    members, seen = additions(target)[group], []
    for message in _real_messages(target, group):
        values = [each.read(message) for each in members]
        seen += [values] if values not in seen else []
    real = (
        dict.fromkeys(row[n] for row in seen if row[n] is not None) for n in range(len(members))
    )
    members = [replace(each, real=tuple(own)[:1]) for each, own in zip(members, real, strict=True)]
    ways = ({x: v for x, v in zip(members, row, strict=True) if v is not None} for row in seen)
    return members, list(filter(None, ways))[:_MOST_FILES]


def _real_messages(target: Target, group: str) -> Iterator[Any]:
    """Parsing is slow, so each file that is read must name something that the others did not."""
    wanted = {
        str(x.only) if isinstance(x.only, str) else x.path[-1] for x in additions(target)[group]
    }
    texts = (
        text
        for text in library_of(target).texts.values()
        if ("base_lr" in text) == (group == SOLVER)
    )
    named = [
        (set(re.findall(r"\w+", text)) & wanted, text)
        for text in sorted(texts, key=len)
        if group in (SOLVER, LAYER) or group in text
    ]
    for _ in range(_MOST_FILES):
        names, text = max(named, key=lambda each: len(each[0] & wanted), default=(set(), ""))
        if not names & wanted:
            return
        wanted -= names
        kind = target.schema.message("SolverParameter" if group == SOLVER else "NetParameter")
        with suppress(text_format.ParseError, RecursionError):
            parsed = text_format.Parse(text, kind())
            yield from [parsed] if group == SOLVER else parsed.layer
