"""Reads messages/*.toml. docs/diagnose.md says how to write a record."""

import sys
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import CannotRun
from ..logs.patterns import Pattern, Regex, captured, echoed_layer, find, wording
from .record import Cause, Incident, Record, Relation, TextSymptom

_RELATIONS: dict[str, Relation] = {
    "left divides right": lambda left, right: 0 < left < right and right % left == 0,
    "right divides left": lambda left, right: 0 < right < left and left % right == 0,
    "right is 3 times left": lambda left, right: right == 3 * left,
    "1 apart": lambda left, right: abs(left - right) == 1,
    "more than 1 apart": lambda left, right: abs(left - right) > 1,
}
_PATTERNS = {"messages", "says", "when", "context", "unless", "layer", "mostly", "hint"}
_FIRST = -1000
_OF_RECORD = {each.name for each in fields(Record)}


class Table:
    def __init__(self, records: list[Record]) -> None:
        self.records = records
        causes = [cause for record in records for cause in record.causes]
        self._named = {cause.name: cause for cause in causes if cause.name and cause.why}
        self.symptoms: dict[str, list[TextSymptom]] = {}
        for cause in causes:
            if not cause.why:
                worded = self.cause(cause.name)
                cause.why, cause.fix, cause.wider = worded.why, worded.fix, worded.wider
                cause.tell, cause.kind = cause.tell or worded.tell, cause.kind or worded.kind
                cause.settings = cause.settings or worded.settings
            for name in {cause.name, cause.kind} if cause.symptoms else ():
                self.symptoms.setdefault(name, []).extend(cause.symptoms)
        building = (each for each in records if each.step[0] not in ("run", "signal"))
        own = (cause for each in building for cause in each.causes)
        self._of_building = {cause.name for cause in own if self._named.get(cause.name) is cause}
        messages = [(message, record) for record in records for message in record.messages]
        self._messages = sorted(messages, key=_precedence)
        self._unmarked = [message for message, record in messages if record.unmarked]

    def cause(self, name: str) -> Cause:
        if name not in self._named:
            raise CannotRun(f"No cause in diagnosis/messages is named {name!r}.")
        return self._named[name]

    def record_of(self, incident: Incident) -> tuple[Record, dict[str, str]] | None:
        """With the parts of the message that vary."""
        text = " ".join(incident.text.replace("this->", "").split())
        for message, record in self._messages:
            found = incident.step in record.step and find(message, text, incident.step == "run")
            if found and (fit := record.fit(incident)):
                return record, captured(message, found) | fit.words
        return None

    def is_of_building(self, name: str) -> bool:
        """Whether a cause is worded in a record of building, loading or importing."""
        return name in self._of_building

    def is_unmarked_error(self, text: str) -> bool:
        return any(find(message, text) for message in self._unmarked)


def _precedence(known: tuple[Pattern, Record]) -> tuple[bool, int]:
    """Of a run's messages, the one that spells out most wins. Of other steps', the first."""
    message, record = known
    return record.general, -wording(
        message
    ) if "run" in record.step and not record.lookup else _FIRST


def read_toml(path: Path) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    return tomllib.loads(path.read_text(encoding="utf-8"))


@cache
def table() -> Table:
    records = []
    for path in sorted(Path(__file__).parent.glob("messages/*.toml")):
        document = read_toml(path)
        shared = {"step": "run"} | {key: each for key, each in document.items() if key != "error"}
        records += [_record(shared | written) for written in document["error"]]
    return Table(records)


def _record(written: dict[str, Any]) -> Record:
    """A cause's keys may stand in the record, for its one cause or for all."""
    if written["step"] not in ("run", "signal"):
        written.setdefault("messages", "")  # any error of that step
    shared = {key: written.pop(key) for key in list(written) if key not in {*_OF_RECORD, "cause"}}
    listed = written.pop("cause", {"": {}})
    causes = [
        _cause({"name": name, "only": "symptoms" in each and len(listed) > 1} | shared | each)
        for name, each in listed.items()
    ]
    return Record(causes=causes, **_converted(written))


def _cause(written: dict[str, Any]) -> Cause:
    symptoms = written.pop("symptoms", {})
    if isinstance(written.get("sure"), str):
        written |= {"why": written["sure"], "sure": True}
    cause = Cause(**_converted(written))
    for name, shows in symptoms.items():
        own = {"line": shows} if isinstance(shows, str) else _converted(shows)
        cause.symptoms.append(TextSymptom(name=name, cause=cause, **own))
    return cause


def _converted(written: dict[str, Any]) -> dict[str, Any]:
    for key, value in written.items():
        if key in _PATTERNS:
            written[key] = [*map(_pattern, value if isinstance(value, list) else [value])]
        elif key in ("step", "library", "settings") and isinstance(value, str):
            written[key] = [value]
        elif key in ("why", "fix", "tell", "means") and "\n" in value:
            written[key] = " ".join(value.split())
        elif key == "values":
            written[key] = _RELATIONS[value]
    return written


def _pattern(written: str | dict[str, Any]) -> Pattern:
    if isinstance(written, dict):
        return echoed_layer(**written)
    is_regex = written.startswith("/") and written.endswith("/")
    return Regex(written[1:-1].replace("\n  ", "")) if is_regex else written
