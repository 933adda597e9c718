"""Says why `import caffe` failed, and what to do next."""

from dataclasses import replace
from pathlib import Path

from ..errors import CannotRun
from ..finding import Culprit, Finding
from ..logs.building import build_errors
from ..logs.log import read_log
from ..toolchain.explaining import explain_errors
from .running.runner import signal_name
from .running.supervisor import SupervisorLost


class ImportFailure(CannotRun):
    def __init__(
        self, python: Path, cause: str, fix: str, log: str = "", seen: object = None
    ) -> None:
        errors = [failure.quoted for failure in read_log(log).failures]
        last_words = errors[-1:] or log.strip().splitlines()[-1:]
        evidence = [line[:300] for line in last_words]
        quoted = [f"  > {line}" for line in evidence]
        super().__init__("\n".join([f"{python} cannot import caffe: {cause}.", *quoted, fix]))
        self.python, self.seen = python, seen
        self.finding = Finding(
            fault=None,
            culprit=Culprit(file=str(python)),
            cause=f"{cause[0].upper()}{cause[1:]}.",
            fix=fix,
            evidence=evidence,
        )


def explain_import_failure(python: Path, lost: SupervisorLost, timeout: float) -> ImportFailure:
    if abrupt := _abrupt_end(lost, timeout):
        return ImportFailure(python, *abrupt, lost.log)
    errors = [replace(each, in_pycaffe=True) for each in build_errors(read_log(lost.log))]
    if not errors:
        fix = "Try `import caffe` by hand to see the whole error."
        return ImportFailure(python, "the import failed", fix, lost.log)
    found = explain_errors(errors, lost.log).suspects[0].finding
    cause = found.cause.removesuffix(".")
    failure = ImportFailure(python, cause, found.fix or "", lost.log, found.observation)
    failure.finding.inferred = found.inferred
    return failure


def _abrupt_end(lost: SupervisorLost, timeout: float) -> tuple[str, str] | None:
    """The cause and the next step, where the interpreter raised nothing."""
    if not lost.spoke:
        return (
            "it does not start as a Python 2.7 or 3 interpreter",
            "Give an interpreter that imports caffe, or a build tree.",
        )
    if lost.returncode is None:
        return (
            f"the import hung for {timeout:g} s",
            "Try `import caffe` by hand. On a slow machine, raise --timeout.",
        )
    if lost.returncode < 0:
        return (
            f"the import crashed with {signal_name(-lost.returncode)}",
            "Libraries of mixed versions are the usual cause: check `ldd` on _caffe.so.",
        )
    return None
