"""Writes protobuf text from Python values."""

import json
from typing import Any


class Word(str):
    """An enum's value, written without quotes."""


def fields_text(**fields: Any) -> str:
    """A list repeats its field, a dict is a nested message, and None leaves the field out."""
    lines = []
    for name, values in fields.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            if isinstance(value, dict):
                lines.append(f"{name} {{ {' '.join(fields_text(**value).splitlines())} }}")
            elif value is not None:
                text = value if isinstance(value, Word) else json.dumps(value, ensure_ascii=False)
                lines.append(f"{name}: {text}")
    return "".join(line + "\n" for line in lines)
