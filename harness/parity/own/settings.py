"""A layer's settings as the target's schema describes them, and values worth trying for each."""

import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

# These would open a window, write or read a file, or choose another implementation.
_OUTSIDE = re.compile(
    r"visual|show|display|debug|verbose|save|dump|file$|dir(ectory)?$|path|folder|source|prefix"
)
_NOT_VARIED = re.compile(r"engine|filler|device|seed")
# The first pattern that a field's name matches gives its values, the likeliest first.
_WHOLE_NUMBERS = (
    (r"class|label", (3, 1)),
    (r"(?:img|image)_", (16,)),
    (r"(?:^|_)(?:h|y|height)$", (2, 1)),
    (r"(?:^|_)(?:w|x|width)$|kernel|output|channel|top_k", (3, 1)),
    (r"pad|axis", (1,)),
    (r"", (2, 1)),
)
_FRACTIONS = ((r"max_size", (5.0,)), (r"size|step|aspect", (2.0,)), (r"", (0.3, 2.0)))
_WHOLE_LISTS = ((r"order|perm|axes", ([0, 2, 3, 1], [1, 0])),)
_FRACTION_LISTS = ((r"variance|std|weight|coeff", ([0.1, 0.15, 0.2, 0.25], [0.5])),)
_LEAST_SHARED_LETTERS = 6
_BOOL = FieldDescriptor.CPPTYPE_BOOL
_FLOATS = (FieldDescriptor.CPPTYPE_FLOAT, FieldDescriptor.CPPTYPE_DOUBLE)


@dataclass(frozen=True)
class Setting:
    """One field, however deep in a LayerParameter."""

    path: tuple[str, ...]
    field: Any  # its descriptor

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def is_list(self) -> bool:
        return isinstance(self.field.default_value, list)

    @property
    def is_switch(self) -> bool:
        return bool(self.field.cpp_type == _BOOL and not self.is_list)

    @property
    def is_text(self) -> bool:
        return bool(self.field.cpp_type == FieldDescriptor.CPPTYPE_STRING)

    @property
    def is_number(self) -> bool:
        return not (self.is_text or self.field.enum_type or self.field.cpp_type == _BOOL)

    @property
    def is_whole(self) -> bool:
        return self.is_number and self.field.cpp_type not in _FLOATS

    @property
    def may_vary(self) -> bool:
        named = (_OUTSIDE.search(part) or _NOT_VARIED.search(part) for part in self.path)
        return not (self.is_text or any(named))

    def _owner(self, settings: Any) -> Any:
        for part in self.path[:-1]:
            settings = getattr(settings, part)
        return settings

    def value(self, settings: Any) -> Any:
        value = getattr(self._owner(settings), self.name)
        return list(value) if self.is_list else value

    def is_set(self, settings: Any) -> bool:
        owner = self._owner(settings)
        return bool(self.value(settings) if self.is_list else owner.HasField(self.name))

    def changed(self, settings: Any, value: Any) -> Any:
        """A copy of the settings. None clears the field."""
        settings = copy.deepcopy(settings)
        owner = self._owner(settings)
        owner.ClearField(self.name)
        if self.is_list:
            getattr(owner, self.name).extend(value or [])
        elif value is not None:
            setattr(owner, self.name, value)
        return settings

    def describe(self, value: Any) -> str:
        enum = self.field.enum_type
        word = enum.values_by_number[value].name if enum and not self.is_list else value
        text = f"{word:g}" if isinstance(word, float) else str(word)
        return f"{'.'.join(self.path[1:])}: {text.lower() if self.is_switch else text}"

    def guesses(self) -> list[Any]:
        """For a field that has no useful value yet."""
        if not self.is_number:
            return []
        numbers = _by_name(_WHOLE_NUMBERS if self.is_whole else _FRACTIONS, self.name)
        if not self.is_list:
            return numbers
        lists = _by_name(_WHOLE_LISTS if self.is_whole else _FRACTION_LISTS, self.name)
        return lists or [[numbers[0]], [numbers[0]] * 2]

    def alternatives(self, settings: Any) -> list[Any]:
        """Values near the present one, which are likely to be valid too."""
        value = self.value(settings)
        if self.is_list:
            return []
        if self.is_switch:
            return [not value]
        if self.field.enum_type:
            return [each.number for each in self.field.enum_type.values if each.number != value]
        if not self.is_whole:
            return [value / 2] if value else self.guesses()[:1]
        # A negative default turns a setting off, and so does having none.
        in_use = value > 0 or (value == 0 and self.field.has_default_value)
        return [value + 1] if in_use else self.guesses()[:1]


def _by_name(table: Any, name: str) -> list[Any]:
    return list(next((values for pattern, values in table if re.search(pattern, name)), ()))


def settings_of(layer: Any) -> list[Setting]:
    """The fields of the messages that are set, and of those that are named after its type."""
    messages = [f for f in layer.DESCRIPTOR.fields if f.name.endswith("_param") and f.message_type]
    likeness = {field.name: _likeness(layer.type, field) for field in messages}
    best = max(likeness.values(), default=0)
    chosen = (
        field
        for field in messages
        if field.name in {each.name for each, _ in layer.ListFields()}
        or likeness[field.name] >= min(best, 2 * _LEAST_SHARED_LETTERS) > 0
    )
    return [setting for field in chosen for setting in _leaves((field.name,), field.message_type)]


def _likeness(layer_type: str, field: Any) -> int:
    """The letters that a message's name shares with the type's. All of them count for most."""
    kind = layer_type.lower()
    names = (field.message_type.name.removesuffix("Parameter"), field.name.removesuffix("_param"))
    best = 0
    for name in (name.replace("_", "").lower() for name in names):
        shared = max(n for n in range(len(name) + 1) if kind.startswith(name[:n]))
        best = max(
            best,
            100 if name in (kind, kind.removesuffix("loss")) else 0,
            len(name) if name in kind and name not in ("data", "loss") and len(name) > 3 else 0,
            shared if shared >= _LEAST_SHARED_LETTERS else 0,
        )
    return best


def _leaves(path: tuple[str, ...], message: Any) -> Iterator[Setting]:
    for field in message.fields:
        if not field.message_type:
            yield Setting((*path, field.name), field)
        elif len(path) < 2 and not _is_repeated(field):
            yield from _leaves((*path, field.name), field.message_type)


def _is_repeated(field: Any) -> bool:
    return isinstance(field.default_value, list)


def keep_inside(message: Any) -> None:
    """Clears what would make a real net's layer touch the user's files, or their screen."""
    for field, value in message.ListFields():
        is_number = field.cpp_type in _FLOATS or (not field.message_type and type(value) is int)
        is_path = isinstance(value, str) and "/" in value and field.name != "param_str"
        if is_path or (_OUTSIDE.search(field.name) and not is_number):
            message.ClearField(field.name)
        elif field.message_type:
            for inner in value if _is_repeated(field) else [value]:
                keep_inside(inner)
