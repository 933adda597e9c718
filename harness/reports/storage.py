"""Reports and baselines as JSON files."""

import json
import os
import types
from dataclasses import MISSING, asdict, fields
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from ..errors import CannotRun
from .files import FORMAT, write_atomically, write_document
from .numbers import is_digest
from .result import RECORDED, VERDICTS, Result, RunReport
from .symptoms import steady_symptom

_MOST_BYTES = 512 << 20
_RESULT_TYPES = get_type_hints(Result)
_REQUIRED = [f.name for f in fields(Result) if MISSING is f.default is f.default_factory]
# No times, paths or logs, which differ between two runs of one build.
_BASELINE_FIELDS = (*_REQUIRED, "symptom_name", "manner", "symptom", "known_failure", "numbers")


def save_report(report: RunReport, path: Path) -> None:
    write_document(path, **asdict(report))


def save_baseline(report: RunReport, path: Path) -> None:
    """One line for each result that ran, so that a change is a small diff."""
    results = sorted(report.results, key=lambda result: (result.target, result.name))
    rows = (_baseline_row(result) for result in results if result.ran)
    lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
    targets = json.dumps([{"label": target["label"]} for target in report.targets])
    write_atomically(path, f'{{"format":{FORMAT},"targets":{targets},"results":[\n{lines}\n]}}\n')


def _baseline_row(result: Result) -> dict[str, Any]:
    values = vars(result) | {"symptom": result.fails(strict=True) and steady_symptom(result)}
    if result.known_failure == RECORDED:
        values["known_failure"] = None
    return {name: values[name] for name in _BASELINE_FIELDS if values[name] or name in _REQUIRED}


def load_report(path: Path) -> RunReport:
    """Reads a report or a baseline."""
    try:
        return _report_from(_read_json(path))
    except OSError as error:
        raise CannotRun(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise CannotRun(f"Cannot use {path}: {error}.") from None


def _read_json(path: Path) -> Any:
    with open(path, "rb") as file:
        too_large = os.fstat(file.fileno()).st_size > _MOST_BYTES
        data = b"" if too_large else file.read(_MOST_BYTES + 1)  # a pipe has no size
    if too_large or len(data) > _MOST_BYTES:
        raise ValueError(f"it is over the limit of {_MOST_BYTES >> 20} MiB for a report")
    if not data.strip():
        raise ValueError("it is empty")
    try:
        return json.loads(data)  # from bytes, it also reads UTF-16 and a byte order mark
    except (UnicodeDecodeError, RecursionError):
        raise ValueError("it is not a JSON report") from None
    except json.JSONDecodeError as error:
        if not error.doc.lstrip().startswith("{"):
            raise ValueError("it is not a JSON report") from None
        cut = "Unterminated" in error.msg or error.pos >= len(error.doc.rstrip()) - 5
        problem = "is cut short" if cut else f"is damaged ({error.msg})"
        raise ValueError(f"it {problem} at line {error.lineno}") from None


def _report_from(document: Any) -> RunReport:
    if not isinstance(document, dict) or type(document.get("format")) is not int:
        raise ValueError('it is not a caffe-faults report (it has no "format" number)')
    if document["format"] > FORMAT:
        raise ValueError(
            f"it has format {document['format']}, and this release reads {FORMAT}. "
            "Upgrade caffe-faults"
        )
    if document["format"] < 1 or not {"targets", "results"} <= document.keys():
        raise ValueError("it is not the report of a `caffe-faults run`")
    kinds = get_type_hints(RunReport) | {"results": list[dict[str, Any]]}
    values = _typed_fields(document, kinds, "the report")
    values["results"] = [_result_from(row, n) for n, row in enumerate(document["results"], 1)]
    # Reports from before this field say so in their problems, of which only one kind is no gap.
    gaps = [line for line in values.get("problems", ()) if "--require-gpu:" not in line]
    values.setdefault("complete", not gaps)
    report = RunReport(**values)
    labels = [target.get("label") for target in report.targets]
    if not all(isinstance(label, str) for label in labels):
        raise ValueError("a target has no label")
    seen = set()
    for result in report.results:
        if result.target not in labels:
            raise ValueError(f"{result.name} names the unlisted target {result.target!r}")
        if (result.target, result.name) in seen:
            raise ValueError(f"it holds {result.name} twice")
        seen.add((result.target, result.name))
    return report


def _result_from(row: dict[str, Any], number: int) -> Result:
    if missing := [name for name in _REQUIRED if name not in row]:
        raise ValueError(f"result {number} has no {missing[0]!r}")
    result = Result(**_typed_fields(row, _RESULT_TYPES, f"result {number}"))
    if result.verdict not in VERDICTS.get(result.step, ()):
        raise ValueError(f"result {number} has the verdict {result.verdict!r} for {result.step!r}")
    if not all(map(is_digest, result.numbers.values())):
        raise ValueError(f"result {number} has damaged numbers")
    return result


def _typed_fields(row: dict[str, Any], kinds: dict[str, Any], where: str) -> dict[str, Any]:
    """Fields that this release does not know are passed over: later ones may add them."""
    known = {name: value for name, value in row.items() if name in kinds}
    for name, value in known.items():
        if not _is_a(value, kinds[name]):
            raise ValueError(f"{name!r} of {where} has the wrong type")
    return known


def _is_a(value: Any, kind: Any) -> bool:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Literal:  # a later release may know more words
        return isinstance(value, str)
    if origin in (Union, types.UnionType):
        return any(_is_a(value, part) for part in parts)
    if is_typeddict(kind):
        keys = get_type_hints(kind).items()
        return isinstance(value, dict) and all(k in value and _is_a(value[k], t) for k, t in keys)
    if origin is list:
        return isinstance(value, list) and all(_is_a(item, parts[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(_is_a(item, parts[1]) for item in value.values())
    return kind is Any or isinstance(value, (int, float) if kind is float else kind)
