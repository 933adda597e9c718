"""A unified diff that `patch -p0` applies."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from ....reports.diffs import file_diff

_NOT_UTF_8 = re.compile("[\udc80-\udcff]")


def diff_of(changes: Mapping[Path, tuple[str, str]], working_folder: Path) -> tuple[str, str]:
    """And the folder to apply it in: patch takes no link, no `..` and no absolute path."""
    real = {path.resolve(): texts for path, texts in changes.items()}
    folder = Path(os.path.commonpath([working_folder.resolve(), *(path.parent for path in real)]))
    diff = ""
    for path, (old, new) in real.items():
        name = str(path.relative_to(folder))
        # JSON cannot hold bytes that are not UTF-8, so no context is given where it might have any.
        diff += file_diff(name, name, old, new, context=0 if _NOT_UTF_8.search(old) else 3)
    return diff, os.path.relpath(folder, working_folder.resolve())
