"""A unified diff that `patch -p0` applies."""

import os
import re
from collections.abc import Iterator, Mapping
from difflib import unified_diff
from pathlib import Path

_NOT_UTF_8 = re.compile("[\udc80-\udcff]")


def diff_of(changes: Mapping[Path, tuple[str, str]], working_folder: Path) -> tuple[str, str]:
    """And the folder to apply it in: patch takes no link, no `..` and no absolute path."""
    real = {path.resolve(): texts for path, texts in changes.items()}
    folder = Path(os.path.commonpath([working_folder.resolve(), *(path.parent for path in real)]))
    lines = (
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for path, texts in real.items()
        for line in _file_diff(_quoted(str(path.relative_to(folder))), *texts)
    )
    return "".join(lines), os.path.relpath(folder, working_folder.resolve())


def _file_diff(name: str, old: str, new: str) -> Iterator[str]:
    """JSON cannot hold bytes that are not UTF-8, so no context is given where it might have any."""
    before, after = (re.findall(r".*\n|.+", text) for text in (old, new))
    return unified_diff(before, after, name, name, n=0 if _NOT_UTF_8.search(old) else 3)


def _quoted(name: str) -> str:
    """As in C, where patch would not take it bare."""
    if name.isprintable() and not re.search(r'[ "\\]', name):
        return name
    escaped = re.sub(rb'["\\]|[^ -~]', lambda byte: b"\\%03o" % ord(byte[0]), os.fsencode(name))
    return f'"{escaped.decode()}"'
