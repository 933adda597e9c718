"""One record for each layer type, in the file that has the type's name. record.py lists the facts.

Looking one up imports its own file, and neither numpy nor autograd.
"""

from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from .record import RECORDS, LayerType


@cache
def _names() -> list[str]:
    return sorted(path.stem for path in Path(__file__).parent.glob("[A-Z]*.py"))


@cache
def named(type: str) -> LayerType:
    """A type that has no file has no facts."""
    if type not in _names():
        return LayerType(type, role="unknown")
    import_module(f"{__name__}.{type}")
    return RECORDS[type]


def every() -> list[LayerType]:
    return [named(type) for type in _names()]


def record_of(layer: Any) -> LayerType:
    """For a LayerParameter. An unknown type's is built from its schema and its own settings."""
    record = named(layer.type)
    if record.role != "unknown":
        return record
    own = own_messages(layer)
    fields = {name for each in own for name in each.message_type.fields_by_name}
    like = next((each for each in every() if each.known_by in fields), record)
    borrowed = {name: getattr(like, name) for name in ("samples", "labels", "left_alone")}
    return replace(record, params=tuple(each.name for each in own), **borrowed)


def messages(layer: Any) -> list[Any]:
    """The fields of a LayerParameter that hold some type's settings."""
    return [f for f in layer.DESCRIPTOR.fields if f.message_type and f.default_value is None]


def own_messages(layer: Any) -> list[Any]:
    """Those that it sets, that its record lists, or that have its type's whole name."""
    listed, type = named(layer.type).params, layer.type.replace("_", "").lower()
    return [
        field
        for field in messages(layer)
        if layer.HasField(field.name)
        or field.name in listed
        or field.message_type.name.lower() == f"{type}parameter"
        or field.name.replace("_", "") == f"{type}param"
    ]
