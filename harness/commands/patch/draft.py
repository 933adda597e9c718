"""A tree's files, and edits to them that are kept in memory."""

import fnmatch
import os
from dataclasses import dataclass, field
from pathlib import Path

from ...builds.recipe.sources import PROTO, Sources
from ...errors import CannotRun
from ...reports.diffs import file_diff

_FOLDERS = ("cmake", "examples", "include", "matlab", "python", "src", "tools")
_ENDINGS = (".h", ".hpp", ".cuh", ".cpp", ".cc", ".cu", ".py", ".proto", ".cmake", "CMakeLists.txt")
_AT_THE_TOP = (
    "CMakeLists.txt",
    "Makefile",
    "Makefile.config",
    "Makefile.config.example",
    "compat.mk",
)


@dataclass
class TreeDraft:
    tree: Path
    originals: dict[str, str]  # by path from the top of the tree
    edited: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, tree: Path) -> "TreeDraft":
        if not os.path.isfile(tree / PROTO):
            raise CannotRun(
                f"{tree} is not a Caffe source tree: it has no {PROTO}. "
                "Give the top folder of a Caffe checkout."
            )
        sources = Sources()
        for folder in _FOLDERS:
            sources.add_folder(tree / folder, folder, _ENDINGS)
        sources.files |= {n: (tree / n).read_bytes() for n in _AT_THE_TOP if (tree / n).is_file()}
        top = tree.resolve()
        texts = {
            path: content.decode(errors="surrogateescape")
            for path, content in sources.files.items()
            if (top / path).resolve() == top / path  # a diff does not apply through a link
        }
        return cls(tree, texts)

    def __getitem__(self, path: str) -> str:
        return self.edited[path] if path in self.edited else self.originals[path]

    def has(self, path: str) -> bool:
        return path in self.edited or path in self.originals

    def matching(self, *patterns: str) -> list[str]:
        return sorted({path for each in patterns for path in fnmatch.filter(self.originals, each)})

    def copy(self) -> "TreeDraft":
        return TreeDraft(self.tree, self.originals, dict(self.edited))

    def diff(self) -> str:
        """Without git's own headers, with which `git apply` in a subfolder would skip it."""
        return "".join(
            file_diff(f"a/{path}", f"b/{path}", self.originals[path], text)
            if path in self.originals
            else file_diff("/dev/null", f"b/{path}", "", text)
            for path, text in sorted(self.edited.items())
        )
