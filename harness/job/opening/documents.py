"""Reads a prototxt. Whether it is well formed is for the target's own parser to say."""

from typing import Any, Literal

from google.protobuf import text_format

from ...data import limits
from ...data.identity import misfit
from ...errors import CannotRun
from ...finding import Culprit
from ...observed.files import Role, WrongFile
from ...targets.running.run import Run
from ..bench import Bench
from ..blame import death
from ..model import Document, texts
from ..report import Report, Stopped
from ..spans import spans_of

Kind = Literal["SolverParameter", "NetParameter"]

# Caffe cannot parse a file without acting on it. With this at the end it stops there at the latest.
_LAST_FIELD = "caffe_faults_end_of_text"


def read_document(bench: Bench, report: Report, name: str, kind: Kind) -> Document:
    path = bench.request.resolve(name)
    role: Role = "solver" if kind == "SolverParameter" else "net"
    limits.require_file_within(path, limits.PROTOTXT_BYTES, "prototxt", role)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise CannotRun(f"Cannot read {name}: {error.strerror}.") from None
    text = data.decode("utf-8", "replace")
    wrong = misfit(path, role)
    spans = None if wrong else spans_of(text, name)  # an archive's bytes may look nested

    probed = _parse_in_caffe(bench, name, kind, data + f"\n{_LAST_FIELD}: 1\n".encode())
    errors = [error.message for error in probed.record.parse_errors]
    if not errors:
        raise CannotRun(f"This Caffe gave no verdict on the text of {name}: {probed.ending}")
    if len(errors) > 1 or _LAST_FIELD not in errors[0] or kind not in errors[0]:
        run = _parse_in_caffe(bench, name, kind, data)
        if wrong and wrong.found != "carriage returns":  # which Caffe takes for spaces
            quoted = [error.quoted for error in run.record.parse_errors[:1]]
            report.add_wrong_file(wrong, name, Culprit(file=name), run, *quoted)
        else:
            _report_refusal(report, name, text, run, role)
        raise Stopped

    message = bench.target.schema.message(kind)()
    try:
        text_format.Parse(text, message)
    except text_format.ParseError as error:
        raise CannotRun(
            f"Caffe reads {name}, but protobuf for Python does not: {str(error)[:200]}. "
            "Write that line another way."
        ) from None
    if wrong and not message.ListFields():  # empty, or all one comment
        report.add_wrong_file(wrong, name, Culprit(file=name))
        raise Stopped
    if text.encode() != data:
        _require_readable_paths(name, message)
    return Document(name, message, spans or spans_of(text, name))


def _parse_in_caffe(bench: Bench, name: str, kind: Kind, data: bytes) -> Run:
    copy = bench.new_path(".prototxt", standing_for=name)
    copy.write_bytes(data)
    return bench.run("reading.parse", file=copy, is_solver=kind == "SolverParameter")


def _report_refusal(report: Report, name: str, text: str, run: Run, role: Role) -> None:
    error = next(iter(run.record.parse_errors), None)
    if not (error and error.line):
        report.keep(death(report.catalogue, run, Culprit(file=name)), run)
        return
    written = "".join(text.split("\n")[error.line - 1 :][:1]).strip()[:200]
    quoted = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in written)
    begun = [each for each in spans_of(text, name).children if (each.line or 0) <= error.line]
    names = begun[-1].named("name") if begun and error.unknown_field not in (None, "layer") else []
    layer = text[names[0].value : names[0].end].strip("\"'") if names else None
    culprit = Culprit(layer=layer, field=error.unknown_field, file=name, line=error.line)
    finding = death(report.catalogue, run, culprit, error.quoted, *filter(None, [quoted]))
    if error.line > text.rstrip().count("\n") and any(b.is_block and not b.closed for b in begun):
        finding.cause = f"{name} ends inside a block: it is cut off, or lacks a closing brace."
        finding.fix = "Fetch the whole file, or close the block."
        finding.observation = WrongFile(role, "cut off")
    report.keep(finding, run)


def _require_readable_paths(name: str, message: Any) -> None:
    """Other bytes do no harm in a comment or a name, but a path must be kept exactly."""
    for dotted, owner, field in texts(message):
        if field not in ("name", "type") and "\ufffd" in getattr(owner, field):
            raise CannotRun(f"{name}: the value of {dotted} is not UTF-8. Save the file as UTF-8.")
