"""What the catalogue asks of the table of errors, which `diagnosis` keeps and matches."""

from collections.abc import Sequence
from typing import Protocol


class Symptom(Protocol):
    """How a fault shows. Make one with Error, Crash, Refusal or Silent."""

    name: str
    refusal: bool  # this build refuses clearly what others crash on or get wrong

    @property
    def silent(self) -> bool: ...

    @property
    def example(self) -> str:
        """What a user sees."""

    @property
    def example_context(self) -> list[str]:
        """The other lines that go with it."""

    def is_in(self, error: str) -> bool:
        """Whether an error message shows its line."""

    def matches(self, errors: Sequence[str], signal: str | None, log: str) -> bool:
        """Whether a run died of it."""


class Pointer(Protocol):
    """A fault's place in the table. Make one with Recorded."""

    @property
    def name(self) -> str: ...
