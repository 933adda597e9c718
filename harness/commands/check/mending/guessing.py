"""What a name or a path that does not exist was meant to be."""

import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

_FOLDERS_SEARCHED = 300
_ENTRIES_READ = 2000  # of each: a folder of images may hold millions


def meant(name: str, known: Iterable[str], caffes: bool = True) -> list[str]:
    """What it is a slip of the keys for, or short for.

    With other digits, another first letter or more letters it is another thing, as GELU and ReLU6
    are. Among names that are not `caffes` but the user's, so are res2a and res2b, or val and eval.
    """
    own, others = _plain(name), [each for each in dict.fromkeys(known) if each != name]
    return [each for each in others if _plain(each) == own] or [
        each
        for each in others
        if _is_slip(name.lower(), each.lower(), caffes)
        or (caffes and len(own) > 2 and _plain(each).startswith(own))
    ]


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def _shared_start(one: str, other: str) -> str:
    return os.path.commonprefix([one, other])  # noqa: RUF071 (by character is what is wanted)


def _is_slip(typed: str, right: str, caffes: bool) -> bool:
    start = _shared_start(typed, right)
    end = _shared_start(typed[len(start) :][::-1], right[len(start) :][::-1])[::-1]
    wrong, missing = (each[len(start) : len(each) - len(end)] for each in (typed, right))
    if not start or not (wrong + missing).isalpha():
        return False
    if len(wrong + missing) == 1:  # a letter too many or too few
        inside = start[-1].isalpha() and end[:1].isalpha()
        return inside or wrong + missing in ("s", start[-1]) or (caffes and not wrong)
    swapped = len(wrong) == 2 and wrong == missing[::-1]
    return swapped or (caffes and len(wrong) == len(missing) == 1)


def roles(text: str) -> set[str]:
    """The parts of a data set that a path or a name speaks of."""
    return set(re.findall("train|val|test", text.lower()))


def nearby(path: str, folder: Path) -> str | None:
    """The one thing in or under the working folder that a missing path names.

    That is a slip in its name, or the same path from another folder.
    """
    path = os.path.expandvars(os.path.expanduser(path.strip().replace("\\", "/")))
    parts = Path(path).parts
    if not parts or "\0" in path:
        return None
    if os.path.exists(folder / path):
        return path
    parent = os.path.dirname(path.rstrip("/"))
    spelt = meant(parts[-1], [entry.name for entry in _entries(folder / parent)], caffes=False)
    if spelt:
        return os.path.join(parent, spelt[0]) if len(spelt) == 1 else None
    # Where its own folder is there, a file of that name further up is another one.
    starts = () if os.path.isdir(folder / parent) else range(1, len(parts))
    tails = (os.path.join(*parts[start:]) for start in starts)
    found = [tail for tail in tails if os.path.exists(folder / tail)][:1]
    if not (found or os.path.isabs(path)):
        found = found_below(folder, "/".join(part for part in parts if part != ".."))
    named = roles(os.path.join(*parts[-3:]))
    same = len(found) == 1 and roles(os.path.join(*Path(found[0]).parts[-3:])) == named
    return found[0] if same else None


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
