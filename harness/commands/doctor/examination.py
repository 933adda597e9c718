"""What one part of `doctor` returns."""

from dataclasses import dataclass, field

from ...catalogue.loading import load_catalogue
from ...catalogue.recognition import named
from ...finding import Finding


@dataclass
class Examination:
    facts: dict[str, str] = field(default_factory=dict)  # shown as they are, by label
    findings: list[Finding] = field(default_factory=list)


def as_catalogued(seen: object, account: Finding) -> Finding:
    return named(load_catalogue().faults, seen, account)
