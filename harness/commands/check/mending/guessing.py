"""What a name or a path that does not exist was meant to be."""

import os
import re
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

_FOLDERS_SEARCHED = 300
_ENTRIES_READ = 2000  # of each: a folder of pictures may hold millions


def meant(name: str, known: Iterable[str]) -> list[str]:
    """Its near spellings. With other digits or more letters it is another thing, as ReLU6 is."""
    own, spellings = _plain(name), {_plain(each): each for each in known if each != name}
    close = get_close_matches(own, spellings, n=3, cutoff=0.65 if len(own) <= 4 else 0.8)
    close += [each for each in spellings if len(own) > 2 and each.startswith(own)]
    return [
        spellings[each]
        for each in dict.fromkeys(close)
        if re.findall(r"\d+", each) == re.findall(r"\d+", own)
        and (each not in own or own in (each, f"{each}s", each + each[-1:]))
    ][:3]


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def nearby(path: str, folder: Path) -> str | None:
    """The one thing in or under the working folder that a missing path most plausibly names."""
    path = os.path.expandvars(os.path.expanduser(path.strip().replace("\\", "/")))
    parts = Path(path).parts
    if not parts or "\0" in path:
        return None
    for tail in (path, *(os.path.join(*parts[start:]) for start in range(1, len(parts)))):
        if os.path.exists(folder / tail):
            return tail
    parent = os.path.dirname(path.rstrip("/"))
    spelt = meant(parts[-1], [entry.name for entry in _entries(folder / parent)])
    found = [os.path.join(parent, name) for name in spelt] or found_below(folder, parts[-1])
    found = [each for each in found if each.endswith(os.path.join(*parts[-2:]))] or found
    return found[0] if len(found) == 1 else None


def found_below(folder: Path, name: str) -> list[str]:
    folders = [folder]
    for each in islice(folders, _FOLDERS_SEARCHED):  # it grows, so the nearest come first
        inner = (e.name for e in _entries(each) if e.is_dir(follow_symlinks=False))
        folders += [each / own for own in sorted(inner) if not own.startswith(".")]
    paths = (each / name for each in folders[:_FOLDERS_SEARCHED])
    return [str(path.relative_to(folder)) for path in paths if os.path.exists(path)]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(islice(entries, _ENTRIES_READ))
    except OSError:
        return []
