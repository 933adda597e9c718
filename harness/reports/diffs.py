"""One file's part of a unified diff."""

import os
import re
from difflib import unified_diff


def file_diff(old_name: str, new_name: str, old: str, new: str, context: int = 3) -> str:
    before, after = (re.findall(r".*\n|.+", text) for text in (old, new))
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for line in unified_diff(before, after, _quoted(old_name), _quoted(new_name), n=context)
    )


def _quoted(name: str) -> str:
    """As in C, where patch would not take it bare."""
    if name.isprintable() and not re.search(r'[ "\\]', name):
        return name
    escaped = re.sub(rb'["\\]|[^ -~]', lambda byte: b"\\%03o" % ord(byte[0]), os.fsencode(name))
    return f'"{escaped.decode()}"'
