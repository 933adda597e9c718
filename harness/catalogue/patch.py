"""The declaration of a change to Caffe's source that mends a fault."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .needs import Need


@dataclass(frozen=True)
class Hunk:
    """One edit or, without `new`, code that the edits depend on.

    Code is matched whatever its spacing and comments, and `...` in it stands for part of one
    statement. In `new`, `...` stands for the code that was found.
    """

    file: str  # from the top of the tree. In it, * also matches /
    within: str  # the name of a function, or "class NAME". If empty, the whole file
    find: str  # for an edit, it must be there exactly once
    new: str | None = None
    unless: Sequence[str] = field(default=(), kw_only=True)  # code there that rules the edit out


class Patch:
    """All its hunks are placed, or none."""

    def __init__(
        self, summary: str, *hunks: Hunk, only_with: Need | None = None, caution: str | None = None
    ) -> None:
        if all(hunk.new is None for hunk in hunks):
            raise ValueError("a Patch needs a Hunk that has new code")
        self.summary = summary
        self.hunks = hunks
        self.only_with = only_with  # a Caffe that lacks this cannot have the bug
        self.caution = caution  # how it changes the results of a job that worked

    @property
    def edits_cuda(self) -> bool:
        return any(hunk.file.endswith(".cu") for hunk in self.hunks if hunk.new is not None)
