"""What a log's error is put down to."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class LoggedCause:
    """One of the causes of an error message."""

    kind: str  # the `kind`, or else the `name`, of a cause in diagnosis/messages


def of_kind(*kinds: str) -> Callable[[LoggedCause], bool]:
    """The condition of a Sign."""
    return lambda cause: cause.kind in kinds
