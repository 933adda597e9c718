"""A declaration as plain data, for `list --json` and `show`."""

from typing import Any

from .fault import Entry, Fault
from .loading import Catalogue


def describe_entry(catalogue: Catalogue, entry: Entry) -> dict[str, Any]:
    variants: dict[str, list[str]] = {}
    for form in entry.forms:
        variants.setdefault(form.variant, []).append(form.name)
    description: dict[str, Any] = {
        "id": entry.id,
        "kind": "fault" if isinstance(entry, Fault) else "check",
        "title": entry.title,
        "needs": [need.what for need in entry.needs],
        "variants": variants,
    }
    if isinstance(entry, Fault):
        description |= {
            "family": entry.family,
            "source": entry.source.where,
            "fix_confirmed_by_source": entry.source.fix_confirmed,
            "cause": entry.cause,
            "fix": entry.fix,
            "patch": entry.patch.summary if entry.patch else None,
            "upstream": entry.upstream,
            "tell_apart": entry.tell_apart,
            "not_run": entry.not_run,
            "symptoms": [
                {"name": symptom.name, "example": symptom.example, "refusal": symptom.refusal}
                for symptom in catalogue.symptoms(entry)
            ],
        }
    return description
