"""What the side that runs cases knows about the session, besides its results."""

from dataclasses import dataclass, field


@dataclass
class News:
    unusable: list[str] = field(default_factory=list)  # why a target could not be tested
    refused: list[str] = field(default_factory=list)  # options that fit no target
    lost: list[str] = field(default_factory=list)  # workers that died
    crashes: list[str] = field(default_factory=list)  # of probes
    deselected: list[str] = field(default_factory=list)  # case names
    selection: list[str] = field(default_factory=list)  # what --changed-since chose, and why
    unaffected: list[str] = field(default_factory=list)  # the cases that it left out
