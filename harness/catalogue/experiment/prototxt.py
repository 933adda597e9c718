"""Writes protobuf text from Python values."""

import json
import os
from typing import Any

_REPEATED = (list, tuple, range)


class Word(str):
    """An enum's value, written without quotes."""


def fields_text(**fields: Any) -> str:
    """A list repeats its field, a dict is a nested message, and None leaves the field out."""
    lines = []
    for name, values in fields.items():
        for value in map(_plain, values if isinstance(_plain(values), _REPEATED) else [values]):
            if isinstance(value, dict):
                lines.append(f"{name} {{ {' '.join(fields_text(**value).splitlines())} }}")
            elif value is not None:
                text = value if isinstance(value, Word) else json.dumps(value, ensure_ascii=False)
                lines.append(f"{name}: {text}")
    return "".join(line + "\n" for line in lines)


def _plain(value: Any) -> Any:
    """A path as text, and numpy's numbers and arrays as Python's."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value
