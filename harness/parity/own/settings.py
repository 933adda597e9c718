"""A layer's settings as the target's schema describes them, and values worth trying for each."""

import copy
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from ...layers import every, named, own_messages, record_of
from ...targets.schema import as_list, is_repeated

_FILE_NAME = re.compile(r"/|^\.|\.[A-Za-z]\w*$")
_NOT_ARITHMETIC = ("engine", "device_id")  # they choose where it runs
_LARGEST_WHOLE = 2**31 - 1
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
        return is_repeated(self.field)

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
    def is_threshold(self) -> bool:
        return "thresh" in self.name and self.field.cpp_type in _FLOATS and not self.is_list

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

    def guesses(self, usual: int = 2) -> list[Any]:
        """For a field that has no useful value yet: what a record gives a field of that name."""
        if not self.is_number:
            return []
        known = [value for each in every() for value in each.sample_values.get(self.name, ())]
        lists = [each for each in known if isinstance(each, list) and self._takes(each[0])]
        numbers = list(filter(self._takes, known)) or ([usual, 1] if self.is_whole else [0.3, 2.0])
        return lists or [[numbers[0]], [numbers[0]] * 2] if self.is_list else numbers

    def _takes(self, number: object) -> bool:
        return isinstance(number, int if self.is_whole else float)

    def alternatives(self, settings: Any) -> list[Any]:
        """Values near the present one, which are likely to be valid too."""
        value = self.value(settings)
        if self.is_list or self.is_text:
            return []
        if self.is_switch:
            return [not value]
        if self.field.enum_type:
            return [each.number for each in self.field.enum_type.values if each.number != value]
        if not self.is_whole:
            return [value * (0.8 if self.is_threshold else 0.5)] if value else self.guesses()[:1]
        # A negative default turns a setting off, and so does having none.
        in_use = 0 < value < _LARGEST_WHOLE or (value == 0 and self.field.has_default_value)
        return [value + 1] if in_use else self.guesses()[:1]


def settings_of(layer: Any, messages: Iterable[Any] | None = None) -> list[Setting]:
    """The fields of its own messages, or of these. Fillers are left out: weights are seeded."""
    passed_over = {*_NOT_ARITHMETIC, *record_of(layer).left_alone}
    chosen = own_messages(layer) if messages is None else messages
    leaves = (each for field in chosen for each in _leaves((field.name,), field.message_type))
    return [each for each in leaves if passed_over.isdisjoint(each.path)]


def _leaves(path: tuple[str, ...], message: Any) -> Iterator[Setting]:
    for field in message.fields if message.name != "FillerParameter" else ():
        if not field.message_type:
            yield Setting((*path, field.name), field)
        elif len(path) < 2 and not is_repeated(field):
            yield from _leaves((*path, field.name), field.message_type)


def set_fields(message: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each field that is set, however deep, as its message, its descriptor and its values."""
    for field, value in message.ListFields():
        yield message, field, (values := as_list(field, value))
        for inner in values if field.message_type else ():
            yield from set_fields(inner)


def keep_inside(layer: Any) -> None:
    """Clears what would make a real net's layer touch files outside its run's own folder."""
    left_alone = record_of(layer).left_alone
    # A Python layer's module is no file's name, whatever its dots.
    for own in own_messages(layer) if named(layer.type).role != "python" else ():
        for message, field, values in list(set_fields(getattr(layer, own.name))):
            texts = (each for each in values if isinstance(each, str))
            if field.name in left_alone or any(map(_FILE_NAME.search, texts)):
                message.ClearField(field.name)
